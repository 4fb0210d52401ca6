"""The stage against scripted writers. Reversing a line's words keeps its spans and length, and copies no 6-gram."""

import re
from collections import Counter

import pytest

from otherhand.fidelity.check import check
from otherhand.records.calls import Ending, Reply
from otherhand.records.errors import InputError
from otherhand.records.texts import Rewriting, Text
from otherhand.study.folder import load
from otherhand.study.schema.models import ModelSection
from otherhand.study.schema.writing import RewriteSection
from otherhand.study.stages.rewrite import rewrite
from tests.studies import RUBRIC, write_swap

FIRST = "the harbour wall was raised by 2 metres after the great winter flood"
SECOND = "fishing boats now shelter behind it whenever a storm is on its way"
THIRD = "nobody in the village has had to leave home since the work was done"
LAST = "a second wall may follow if the council can ever find the money"
CODE = "```\nmeasure the wall at low tide\n```"
TEXT = f"{FIRST}\n\n{CODE}\n\n- {SECOND}\n- {THIRD}\n\n{LAST}"


def reworded(passage):
    """Every line, code included."""
    return re.sub(r"\w.*", lambda line: " ".join(reversed(line[0].split())), passage)


def faithful(passage):
    return reworded(passage).replace(reworded(CODE), CODE)


class Script:
    """An asker. ann always rewords well; bob is `write(passage, attempt)` and cyd is `compare(prompt)`."""

    def __init__(self, write=lambda passage, attempt: faithful(passage), compare=lambda prompt: "Same"):
        self.write, self.compare, self.calls = write, compare, []

    def ask(self, stage, calls):
        self.calls += [(stage, call) for call in calls]
        answers = [self.compare(c.request.prompt) if stage == "meaning" else self.written(c) for c in calls]
        return [Reply(a) if isinstance(a, Ending) else Reply(Ending.COMPLETE, a) for a in answers]

    def written(self, call):
        bodies = [self.write(p, call.attempt) if call.model == "bob" else faithful(p) for p in call.passages]
        tagged = (f"<text-{n}>\n{body}\n</text-{n}>" for n, body in enumerate(bodies, 1) if isinstance(body, str))
        return bodies[0] if len(bodies) == 1 else "\n".join(tagged)

    def of(self, model):
        return [call for _, call in self.calls if call.model == model]


@pytest.fixture
def folder(tmp_path):
    def make(settings="", judges=("ann", "bob", "cyd")):
        path = write_swap(tmp_path, "http://127.0.0.1:1/v1", 1, judges) / "study.toml"
        path.write_text(path.read_text().replace("[rewrite]\n", f"[rewrite]\n{settings}\n"))
        return load(tmp_path)

    return make


def run(folder, script, *bodies):
    return rewrite([Text(f"item-{n}", body, group="mine") for n, body in enumerate(bodies or [TEXT])], folder, script)


def test_a_first_rewrite_that_passes_costs_one_call_and_one_check(folder):
    result = run(folder(), script := Script(lambda passage, _: f"Here is the rewritten text:\n\n{faithful(passage)}"))
    assert Counter((stage, call.model) for stage, call in script.calls) == {
        ("rewrite", "ann"): 1,
        ("rewrite", "bob"): 1,
        ("meaning", "cyd"): 2,
    }
    assert [(text.writer, text.body, text.group) for text in result.texts] == [
        (writer, faithful(TEXT), "mine") for writer in ("ann", "bob")
    ]
    assert (result.hands[1].passed_first, result.hands[1].meaning_checked) == (1, 1)
    assert result.hands[1].changed_share == pytest.approx(53 / 59)  # all but the code's 6 words


def test_both_writers_get_one_neutral_prompt(folder):
    run(folder(), script := Script())
    assert script.of("ann")[0].request == script.of("bob")[0].request
    assert not re.search(
        rf"{RUBRIC}|item-0|\bmine\b|\bann\b|\bbob\b|judge|every other", script.of("ann")[0].request.prompt
    )


def test_a_reworded_code_block_is_put_back_with_no_call(folder):
    result = run(folder(), script := Script(lambda passage, _: reworded(passage)))
    assert (result.texts[1].body, len(script.of("bob"))) == (faithful(TEXT), 1)
    assert (result.hands[1].repaired, result.hands[1].meaning_checked) == (1, 1)


def test_only_the_paragraphs_that_failed_are_asked_for_again(folder):
    def write(passage, attempt):
        text = faithful(passage)
        return text if attempt else text.replace("2", "3").replace(reworded(LAST), LAST + " in 2030")

    result = run(folder(), script := Script(write))
    _, retry = script.of("bob")
    assert retry.passages == (f"{FIRST}\n\n{LAST}",)
    assert all(told in retry.request.prompt for told in ("2 is missing", "2030 is not in the original"))
    assert result.texts[1].body == faithful(TEXT)


def test_a_writer_that_loses_the_layout_is_given_one_paragraph_a_call(folder):
    result = run(folder(), script := Script(lambda passage, _: " ".join(reworded(passage).split())))
    assert [call.passages for call in script.of("bob")[1:]] == [(FIRST,), (SECOND,), (THIRD,), (LAST,)]
    assert "measure the wall" not in script.of("bob")[1].request.prompt
    assert result.texts[1].body == faithful(TEXT)


def test_a_remark_that_is_not_recognised_still_reaches_no_judge(folder):
    result = run(folder(), Script(lambda passage, _: f"Bitte sehr.\n\n{faithful(passage)}"))
    assert (result.texts, result.exclusions[0].kinds) == ((), ("layout",))


def test_a_paragraph_that_cannot_be_repaired_keeps_its_words_only_within_the_limit_on_copying(folder):
    result = run(folder(), Script(lambda passage, _: faithful(passage).replace("2", "3")), TEXT, FIRST)
    assert result.texts[1].body == faithful(TEXT).replace(reworded(FIRST), FIRST)
    assert check(TEXT, result.texts[1].body).passed
    assert [text.item for text in result.texts] == ["item-0", "item-0"]
    assert [(e.item, e.writer, e.kinds) for e in result.exclusions] == [("item-1", "bob", ("number",))]


@pytest.mark.parametrize("body", [TEXT, "all is well"])
@pytest.mark.parametrize("settings", ["", "repair = false"])
def test_a_copy_gets_one_retry_and_is_then_out_in_every_hand(folder, settings, body):
    result = run(folder(settings), script := Script(lambda passage, _: passage), body)
    assert (len(script.of("bob")), result.included, result.texts) == (2, 0, ())
    assert result.exclusions[0].kinds == ("copied_prose",)
    assert [hand.failed for hand in result.hands] == [0, 1]


def test_the_design_of_one_whole_retry_in_lots_without_a_meaning_check(folder):
    settings = "repair = false\nlot_chars = 22000\ncheck_meaning = false\nextra_paragraphs = true"
    script = Script(lambda passage, attempt: faithful(passage) if attempt else reworded(passage))
    result = run(folder(settings), script, *(f"{TEXT} {n}" for n in range(100, 200)))
    # Each text has 318 characters, so 69 fit in a lot.
    assert [(len(c.passages), c.attempt) for c in script.of("bob")] == [(69, 0), (31, 0), (69, 1), (31, 1)]
    assert (result.included, result.meaning_checker, result.hands[1].meaning_unchecked) == (100, None, 100)


def test_a_text_left_out_of_a_lot_is_asked_for_alone_and_loses_no_attempt(folder):
    answers = iter([faithful(FIRST), None, faithful(LAST)])
    result = run(folder("lot_chars = 500"), script := Script(lambda *_: next(answers)), FIRST, LAST)
    assert [(call.passages, call.attempt) for call in script.of("bob")] == [((FIRST, LAST), 0), ((LAST,), 0)]
    assert result.hands[1].passed_first == 2


def test_a_changed_meaning_is_traced_to_its_paragraph_and_repaired(folder):
    def write(passage, attempt):
        return faithful(passage) if attempt else faithful(passage).replace("nobody", "everybody")

    result = run(folder(), script := Script(write, lambda prompt: "Changed." if "everybody" in prompt else "same"))
    assert script.of("bob")[1].passages == (THIRD,)
    assert "meaning changed" in script.of("bob")[1].request.prompt
    assert result.texts[1].body == faithful(TEXT)
    assert (result.hands[1].meaning_rejected, result.hands[1].meaning_checked) == (1, 1)


@pytest.mark.parametrize("settings", ["", "repair = false", 'unit = "sentence"'])
def test_a_meaning_that_stays_changed_excludes_the_item(folder, settings):
    script = Script(
        lambda passage, _: faithful(passage).replace("nobody", "everybody"),
        lambda prompt: "Answer: Changed" if "everybody" in prompt else "Same",
    )
    assert [e.kinds for e in run(folder(settings), script, THIRD).exclusions] == [("meaning",)]


@pytest.mark.parametrize("answer", ["R", "Same, or perhaps Changed", Ending.FAILED, Ending.CUT])
def test_without_a_readable_answer_a_rewrite_is_kept_and_counted_as_not_checked(folder, answer):
    result = run(folder(), Script(compare=lambda _: answer))
    assert [(hand.meaning_checked, hand.meaning_unchecked) for hand in result.hands] == [(0, 1), (0, 1)]
    assert result.included == 1


def test_no_writer_checks_meaning(folder):
    assert folder(judges=("ann", "bob")).study.meaning_checker is None
    with pytest.raises(InputError, match="marking its own"):
        folder('checker = "ann"')


@pytest.mark.parametrize(
    "script", [Script(lambda *_: Ending.UNSENT), Script(compare=lambda _: Ending.UNSENT)], ids=["writer", "checker"]
)
def test_a_call_not_yet_made_is_no_exclusion(folder, script):
    result = run(folder(), script)
    assert (result.pending, result.included, result.exclusions) == (1, 0, ())


def test_a_writer_that_never_answers_and_a_text_with_no_prose_are_excluded_with_their_reasons(folder):
    result = run(folder(), script := Script(lambda *_: Ending.REFUSED), TEXT, CODE)
    assert (result.exclusions[0].kinds, len(script.of("bob"))) == (("refused",), 1)
    assert "no prose" in result.exclusions[1].detail


def test_a_text_too_long_for_one_reply_is_rewritten_by_paragraph(folder):
    result = run(folder(), Script(lambda passage, _: Ending.CUT if passage == TEXT else faithful(passage)))
    assert result.texts[1].body == faithful(TEXT)


@pytest.mark.parametrize(("cuts", "included"), [(2, 1), (3, 0)])
def test_a_local_writer_draws_again_after_a_cut_reply(folder, tmp_path, cuts, included):
    path = folder().path / "study.toml"
    path.write_text(re.sub(r'"compatible/bob"\n.*', '"local/bob"', path.read_text()))
    answers = iter([Ending.CUT] * cuts + [faithful(FIRST)])
    assert run(load(tmp_path), script := Script(lambda *_: next(answers)), FIRST).included == included
    assert len({call.slot for call in script.of("bob") if call.attempt == 0}) == 3


def test_sentences_go_one_a_call_with_examples_and_their_numbers(folder):
    body = f"# Walls\n\n{FIRST.capitalize()}. {LAST.capitalize()}.\n\n{CODE}"
    result = run(folder('unit = "sentence"'), script := Script(), body)
    first, second = script.of("bob")
    assert first.request.examples == second.request.examples != ()
    assert "keeping 2" in first.request.prompt
    assert result.texts[1].body == f"# Walls\n\n{reworded(*first.passages)} {reworded(*second.passages)}\n\n{CODE}"
    assert result.hands[1].passed_first == result.hands[1].meaning_checked == 1


def test_local_writers_go_by_sentence_unless_the_study_says_otherwise():
    local, served = ({key: ModelSection(id=f"{host}/{key}") for key in "ab"} for host in ("local", "openai"))

    def in_force(models, **settings):
        section = RewriteSection(writers=("a", "b"), **settings).suited_to(models)
        return section.unit, section.retries

    assert (in_force(local), in_force(local, retries=2)) == (("sentence", 4), ("sentence", 2))
    assert in_force(served) == in_force(local, unit="text") == in_force(local, repair=False) == ("text", 1)


def test_batches_combine_to_what_one_run_gives(folder):
    texts = [Text(str(n), body) for n, body in enumerate([TEXT, FIRST, LAST])]
    script, study = Script(lambda passage, _: faithful(passage).replace("2", "3")), folder()
    whole = rewrite(texts, study, script)
    parts = Rewriting.combined([rewrite(texts[:2], study, script), rewrite(texts[2:], study, script)])
    assert (parts, parts.texts, parts.changed_shares) == (whole, whole.texts, whole.changed_shares)


def test_a_template_that_leaves_out_the_text_is_refused(folder, tmp_path):
    (tmp_path / "mine.md").write_text("Reword it.")
    with pytest.raises(InputError, match="leaves out a text"):
        run(folder('prompt = "mine.md"'), Script())
