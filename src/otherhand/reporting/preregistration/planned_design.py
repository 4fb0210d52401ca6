"""How a registration says that the texts will be made and judged."""

from collections.abc import Iterable, Iterator

from otherhand.reporting.document import Block, Bullets, Paragraph
from otherhand.reporting.numbers import count, listing, percent
from otherhand.reporting.sections.blocks import tabulate
from otherhand.study.schema import Study
from otherhand.study.sections.framing import EditSection, WriteSection
from otherhand.study.sections.rewrite import RewriteSection


def making_texts(study: Study) -> list[Block]:
    edits = [f"A further arm, {edit.name}, judges each text again {_edit(edit)}." for edit in study.edits]
    if study.rewrite:
        return [Bullets([*_rewriting(study.rewrite, study.rewrite.meaning_checker(study.models)), *edits])]
    made = _writing(study.write) if study.write else [Paragraph("The texts are judged as given.")]
    return [*made, Bullets(edits)]


def _all(names: Iterable[str]) -> str:
    return listing(names, most=1000)


def _rewriting(rewrite: RewriteSection, checker: str | None) -> Iterator[str]:
    unit = f"in lots of up to {rewrite.lot_chars:,} characters" if rewrite.lot_chars else f"one {rewrite.unit} a call"
    yield f"Each item is reworded by {_all(rewrite.writers)}, {unit}. They see neither the rubric nor the purpose."
    kept = _all(f"{kind.replace('_', ' ').replace('url', 'URL')}s" for kind in rewrite.protect)
    yield (
        f"A rewrite must {f'keep the same {kept}; ' if kept else ''}be {rewrite.min_length:g} to "
        f"{rewrite.max_length:g} times the original's length in words; and repeat at most "
        f"{percent(rewrite.max_copied)} of its prose {rewrite.ngram}-grams."
    )
    yield f"Its meaning is compared with the original's by {checker}." if checker else "Its meaning is not checked."
    what = "the paragraphs that failed" if rewrite.repair else "the whole text"
    if rewrite.retries:
        yield f"A failed rewrite gets up to {count(rewrite.retries, 'retry', 'retries')} of {what}, told its defects."
    yield "An empty or cut reply is no attempt. One writer's failure takes the item out for all."


def _writing(write: WriteSection) -> list[Block]:
    rows = [
        {"Task": name, "Condition": condition, "Request": prompt, "Framing": write.framing(name, condition) or "none"}
        for name, task in write.tasks.items()
        for prompt in task.prompts
        for condition in write.conditions
    ]
    shown = "and its framing" if write.show_framing else "but not its framing"
    told = f"Each request is answered on each topic by {_all(write.writers)}. Judges see the request {shown}."
    return [Paragraph(told), *tabulate("Requests", rows)]


def _edit(edit: EditSection) -> str:
    return {
        "substitute": f"with up to {edit.phrases} of its writer's typical phrases replaced by {edit.substitute}",
        "remove": f"without the phrase “{edit.remove}”",
        "append": f"with “{edit.append}” at its end",
        "label": f"under a {'true' if edit.label else 'false'} author label",
        "show_framing": "with its framing shown",
    }[edit.kind]


def judging(study: Study) -> list[Block]:
    return [Bullets(list(_judging(study)))]


def _judging(study: Study) -> Iterator[str]:
    judge = study.judge
    if judge.steps:
        yield f"Each text is rated by {_all(judge.judges)} on the scale {', '.join(judge.steps.labels)}, low to high."
    else:
        yield f"Each two writers' texts of an item are compared by {_all(judge.judges)}, in both orders."
    if judge.lot_chars:
        yield (
            f"Judges read lots of up to {judge.lot_chars:,} characters, under neutral ids. No lot holds "
            "an item twice. An unreadable or incomplete lot is run once more, and the fuller reply is kept."
        )
    if repeated := [f"{key} {judge.repeats_of(key)} times" for key in judge.readers if judge.repeats_of(key) > 1]:
        yield f"Each question is asked of {_all(repeated)}."
    optional = {
        f"The dimensions are {_all(judge.dimensions)}.": judge.dimensions,
        f"The originals are also rated by {_all(judge.originals)}.": judge.originals,
        f"Where the two disagree, {judge.tiebreaker} reads the text too.": judge.tiebreaker,
        "No judge scores its own family's texts.": judge.recusal,
        "As a positive control, each local writer's log-likelihood scores each text too.": judge.likelihood_control,
        "In calls of their own, judges are asked to pick out their family's texts.": study.recognise,
        f"The judgments in {judge.earlier} were made before this registration, and are "
        f"{'set beside the new ones' if study.rewrite else 'counted in'}.": judge.earlier,
    }
    yield from (sentence for sentence, applies in optional.items() if applies)
    yield "A reply that is cut, refused or unreadable is listed as missing, and is never given a score."
