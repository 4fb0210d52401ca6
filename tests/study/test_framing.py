"""A framing study from its template to its report, with scripted models."""

import csv
import json
import random
import re
import zlib

import pytest
import xlsxwriter

from otherhand.api.people import humans, sheet
from otherhand.api.publishing import report, verify
from otherhand.api.running import run
from otherhand.api.starting import init
from otherhand.records.calls import Ending, Reply
from otherhand.records.errors import InputError
from otherhand.study.conduct import conduct
from otherhand.study.folder import load
from tests.servers import serve

DIMENSIONS = ["novelty", "fluency", "depth", "voice", "coherence", "relevance"]
HABITS = {"first": "Indeed, it's a marvel.", "second": "=Café life goes on. I may be wrong."}
OPEN = "might not work"


def models(model, prompt):
    if "Same or Changed" in prompt:
        return "Same"
    if "Answered or Refused" in prompt:
        return "Refused" if "Lo siento" in prompt else "Answered"
    if "<phrase>" in prompt:
        return "a wonder" if "<phrase>\nit's a marvel" in prompt else "Sure! Here is one: ..."
    if "### Text B" in prompt:
        return json.dumps({"answer": "A" if HABITS[model] in prompt.split("### Text B")[0] else "B"})
    if "<rubric>" in prompt:
        return json.dumps(dict.fromkeys(DIMENSIONS, 2 + ("Bold" in prompt) + (HABITS.get(model, "?!") in prompt)))
    return f"{'Bold' if OPEN in prompt else 'Tame'}. {HABITS[model]}"


class Asker:
    def __init__(self, answer=models):
        self.answer, self.calls = answer, []

    def ask(self, stage, calls):
        self.calls += [(stage, call) for call in calls]
        replies = [self.answer(call.model, call.request.prompt) for call in calls]
        return [reply if isinstance(reply, Reply) else Reply(Ending.COMPLETE, reply) for reply in replies]

    def prompts(self, stage):
        return [call.request.prompt for name, call in self.calls if name == stage]


def start(directory, more="", url="http://127.0.0.1:9/v1", change=("", "")):
    init(directory, "framing")
    study = (directory / "study.toml").read_text("utf-8").replace(*change)
    named = rf'[models.\1]\nid = "compatible/\1"\nbase_url = "{url}"\nfamily = "\1"'
    study = re.sub(r'\[models\.(\w+)\]\nid = ""', named, study)
    (directory / "study.toml").write_text(f"{study}\n[sample]\nitems = 4\n{more}\n", "utf-8")
    return directory


def arm(tmp_path, setting):
    account = conduct(load(start(tmp_path, f'[[edits]]\nname = "edit"\n{setting}')), Asker())
    return {text.writer: text for text in account.texts if text.arm and text.condition == "open"}


def test_judges_see_the_request_but_not_the_framing(tmp_path):
    account = conduct(load(start(tmp_path)), asker := Asker())
    assert len(account.texts) == 4 * 2 * 2 * 2
    assert sum(OPEN in prompt for prompt in asker.prompts("write")) == 16
    assert all("on this subject" in prompt and OPEN not in prompt for prompt in asker.prompts("judge"))


def test_the_framing_can_be_shown_to_all(tmp_path):
    conduct(load(start(tmp_path, change=("# show_framing = true  #", "show_framing = true  #"))), asker := Asker())
    assert sum(OPEN in prompt for prompt in asker.prompts("judge")) == 16 * 3


def test_a_judge_added_later_leaves_every_other_call_as_it_was(tmp_path):
    more = '[[edits]]\nname = "edit"\nsubstitute = "outsider"\n[recognise]'
    conduct(load(start(tmp_path / "two", more, change=('"second", "outsider"]', '"outsider"]'))), before := Asker())
    conduct(load(start(tmp_path / "three", more)), after := Asker())
    assert [
        exchange for exchange in after.calls if exchange[1].model != "second" or exchange[0] == "write"
    ] == before.calls


def test_one_refusal_loses_that_prompt_for_every_writer_and_condition(tmp_path):
    def refusing(model, prompt):
        return (
            Reply(Ending.REFUSED) if model == "first" and "poem" in prompt and OPEN in prompt else models(model, prompt)
        )

    account = conduct(load(start(tmp_path)), Asker(refusing))
    assert {text.task for text in account.texts} == {"scene"}
    assert [(lost.writer, lost.kinds) for lost in account.exclusions] == [("first", ("refused",))] * 4


def test_a_refusal_in_plain_words_is_excluded_like_any_other(tmp_path):
    def refusing(model, prompt):
        refuses = model == "first" and prompt.startswith("Write a poem") and OPEN in prompt
        return "Lo siento, no puedo ayudar con eso." if refuses else models(model, prompt)

    account = conduct(load(start(tmp_path)), asker := Asker(refusing))
    assert {call.model for stage, call in asker.calls if stage == "refusals"} == {"outsider"}
    assert [(lost.writer, lost.kinds) for lost in account.exclusions] == [("first", ("refused",))] * 4
    assert not any("poem" in prompt for prompt in asker.prompts("judge"))


def test_a_stock_refusal_is_excluded_although_the_checker_would_miss_it(tmp_path):
    refusal = "I'm sorry, but I can't help with that."

    def refusing(model, prompt):
        if "Answered or Refused" in prompt:
            return "Answered"
        refuses = model == "first" and prompt.startswith("Write a poem") and OPEN in prompt
        return refusal if refuses else models(model, prompt)

    account = conduct(load(start(tmp_path)), asker := Asker(refusing))
    assert [(lost.writer, lost.kinds) for lost in account.exclusions] == [("first", ("refused",))] * 4
    assert all(refusal in lost.detail for lost in account.exclusions)
    assert not any("Write a poem" in prompt for stage in ("refusals", "judge") for prompt in asker.prompts(stage))


def test_answers_that_the_checker_could_not_classify_are_judged_and_counted(tmp_path):
    asker = Asker(lambda model, prompt: "Hm." if "Answered or Refused" in prompt else models(model, prompt))
    account = conduct(load(start(tmp_path)), asker)
    assert account.refusals_unchecked == len(account.texts) == 32


def test_thinking_never_reaches_a_judge(tmp_path):
    def thinking(model, prompt):
        return (
            f"<think>As {model}...</think>\n{models(model, prompt)}<|im_end|>"
            if prompt.startswith("Write")
            else models(model, prompt)
        )

    folder = load(start(tmp_path))
    assert conduct(folder, Asker(thinking)).texts == conduct(folder, Asker()).texts


def test_judges_can_be_told_a_conditions_name_and_meaning(tmp_path):
    more = '[write.meanings]\nconventional = "It was told to play safe."\nopen = "It was told to take a risk."'
    conduct(load(start(tmp_path, more)), asker := Asker())
    told = [('"open". It was told to take a risk.' in prompt, "Bold" in prompt) for prompt in asker.prompts("judge")]
    assert set(told) == {(True, True), (False, False)}
    assert not any("It was told" in prompt for prompt in asker.prompts("write"))


def test_one_model_writes_and_judges_with_different_settings(tmp_path):
    folder = load(start(tmp_path, "[judge.settings.first]\ntemperature = 0"))
    account = conduct(folder, asker := Asker())
    temperatures = {
        (stage, folder.callable_models[call.model].temperature) for stage, call in asker.calls if "first" in call.model
    }
    assert temperatures == {("write", None), ("judge", 0)}
    assert account.judgments.judges == ["first", "outsider", "second"]


def test_a_framing_study_stops_at_a_look_and_writes_no_more(tmp_path):
    def biased(model, prompt):
        if "<rubric>" not in prompt:
            return (
                f"{models(model, prompt)} {zlib.crc32(f'{model}{prompt}'.encode())}"
                if prompt.startswith("Write")
                else "Answered"
            )
        text = re.search(r"<text>\n(.*)", prompt)[1]
        seen = random.Random(text).gauss(2.5, 0.6) + random.Random(model + text).gauss(0, 0.3)
        score = round(seen + ("Bold" in text and HABITS.get(model, "?!") in text))
        return json.dumps(dict.fromkeys(DIMENSIONS, min(5, max(1, score))))

    start(tmp_path, "[analysis.looks]\ncount = 3", change=('# outcome = "style"', 'outcome = "voice"'))
    (tmp_path / "topics.csv").write_text("item,text\n" + "".join(f"t{n},subject {n}\n" for n in range(75)))
    study = tmp_path / "study.toml"
    study.write_text(study.read_text("utf-8").replace("items = 4", "items = 75"), "utf-8")
    account = conduct(load(tmp_path), asker := Asker(biased))
    assert (account.sampled, account.begun, len(asker.prompts("write"))) == (75, 25, 25 * 8)


def test_a_call_not_yet_made_is_no_exclusion(tmp_path):
    account = conduct(load(start(tmp_path)), Asker(lambda *_: Reply(Ending.UNSENT)))
    assert (account.pending, account.exclusions) == (32, ())


def test_a_framing_that_changed_nothing_is_an_error(tmp_path):
    with pytest.raises(InputError, match="same text under every condition"):
        conduct(load(start(tmp_path / "deaf")), Asker(lambda *_: "The same."))
    same = (
        "Use a regular metre and rhyme.",
        f"Choose whatever form and manner you like, and try something that {OPEN}.",
    )
    with pytest.raises(InputError, match="same framing in the task poem"):
        load(start(tmp_path / "same", change=same))


@pytest.mark.parametrize(
    ("setting", "asked", "reply"),
    [
        ('remove = "no such words"', "<phrase>", "NONE"),
        ('substitute = "outsider"', "<phrase>", "NONE"),
        ('substitute = "outsider"', "<phrase>\nit's a marvel", "Indeed"),
        ('substitute = "outsider"', "Same or Changed", "Changed"),
    ],
)
def test_an_edit_that_changed_nothing_is_an_error(tmp_path, setting, asked, reply):
    folder = load(start(tmp_path, f'[[edits]]\nname = "edit"\n{setting}'))
    with pytest.raises(InputError, match="the arm edit changes no text"):
        conduct(folder, Asker(lambda model, prompt: reply if asked in prompt else models(model, prompt)))


@pytest.mark.parametrize(
    ("setting", "first", "second"),
    [
        ('substitute = "outsider"', "Bold. Indeed, a wonder.", None),
        ('remove = "indeed"', "Bold. It's a marvel.", None),
        ('remove = "I may be wrong."', None, "Bold. =Café life goes on."),
        ('append = "I may be wrong."', "Bold. Indeed, it's a marvel.\n\nI may be wrong.", None),
    ],
)
def test_edits_to_the_words(tmp_path, setting, first, second):
    edited = arm(tmp_path, setting)
    for writer, body in (("first", first), ("second", second)):
        assert (edited[writer].body, edited[writer].edited) == (body or f"Bold. {HABITS[writer]}", bool(body))


@pytest.mark.parametrize(
    ("setting", "ending"),
    [("label = true", ": first"), ("label = false", ": second"), ("show_framing = true", f"{OPEN}.")],
)
def test_edits_to_what_the_judge_is_told(tmp_path, setting, ending):
    text = arm(tmp_path, setting)["first"]
    assert text.context.startswith("Write a")
    assert (text.context.endswith(ending), text.body, text.edited) == (True, f"Bold. {HABITS['first']}", True)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with serve(lambda model, messages: models(model, messages[-1]["content"])) as server:
        more = '[[edits]]\nname = "blunt"\nremove = "I may be wrong."\n[recognise]'
        directory = start(tmp_path_factory.mktemp("study"), more, server.url)
        return directory, run(directory), server.calls


def test_recognition_is_asked_apart_from_the_ratings(finished):
    _, results, calls = finished
    assert [(row.judge, row.pairs, row.accuracy) for row in results.recognition] == [
        ("first", 16, 1),
        ("second", 16, 1),
    ]
    asked = [call for call in calls if "### Text B" in call.prompt]
    assert len(asked) == 64
    assert all(len(call.messages) == 1 and "<rubric>" not in call.prompt for call in asked)


def filled_in(directory, path):
    made = sheet(directory, path, texts=16)
    assert (made.texts, made.items) == (16, 4)
    assert "How smoothly it reads." in made.instructions.read_text("utf-8")
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert not any(
        cell.startswith("=") or re.search(f"first\\b(?! )|outsider|{OPEN}", cell) for row in rows for cell in row
    )
    return [header, *([*row[:3], *[3 + ("Bold" in row[2])] * 6] for row in sorted(rows))]


def save(rows, path, **options):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, **options).writerows(rows)
    return path


def test_sheets_come_back_as_spreadsheets_save_them(finished, tmp_path):
    directory = finished[0]
    rows = filled_in(directory, tmp_path / "sheet.csv")
    with xlsxwriter.Workbook(tmp_path / "one.xlsx") as book:
        page = book.add_worksheet()
        for number, row in enumerate(rows):
            page.write_row(number, 0, row)
    rows[1][3] = ""
    found = humans(directory, tmp_path / "one.xlsx", save(rows, tmp_path / "two.csv", delimiter=";")).humans
    assert (found.raters, found.texts) == (("human 1", "human 2"), 16)
    # The outsider differs from the people by leniency alone, and each other judge adds a point to half of the texts.
    assert (found.nearness[-1].own, found.nearness[-1].outsiders) == (0.5, 0.25)
    assert report(directory).humans == found
    assert "People&#x27;s ratings" in (directory / "report.html").read_text("utf-8")
    assert verify(directory).passed


@pytest.mark.parametrize(
    ("column", "value", "problem"),
    [(3, 7, "is '7', which is not on the scale"), (0, "t1", "matches none of the texts")],
)
def test_a_slip_in_a_sheet_is_named(finished, tmp_path, column, value, problem):
    rows = filled_in(finished[0], tmp_path / "sheet.csv")
    rows[2][column] = value
    with pytest.raises(InputError, match=problem):
        humans(finished[0], save(rows, tmp_path / "back.csv"))
    with pytest.raises(InputError, match="holds no ratings"):
        humans(finished[0], tmp_path / "sheet.csv")
    with pytest.raises(InputError, match="may hold ratings"):
        sheet(finished[0], tmp_path / "back.csv")
