"""PREREGISTRATION.md and its amendments. They are published as they stand, so they never quote an item."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from otherhand.analysis.effects.estimate import MARGIN, MARGIN_IN_SDS
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.looks import Looks
from otherhand.analysis.swap.stated_power import StatedPower
from otherhand.archive.chain import Link, Record
from otherhand.archive.frozen import dotted, leaves, shown
from otherhand.records.texts import Text
from otherhand.reporting.commitments import conflict, outcome_sentences, stated_predictions
from otherhand.reporting.document import (
    Block,
    Bullets,
    Cell,
    Code,
    Document,
    Facts,
    Paragraph,
    Quotation,
    Section,
    Table,
    tabulate,
)
from otherhand.reporting.numbers import count, decimal, listing, percent
from otherhand.reporting.planning import assumptions
from otherhand.reporting.swap import TESTS
from otherhand.study.folder import Folder
from otherhand.study.registered_analysis import settings_of
from otherhand.study.schema.study_file import Study
from otherhand.study.schema.writing import EditSection, RewriteSection, WriteSection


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


_ADJUSTED = "the adjusted (ordinal) model, which allows for each judge's use of the scale"


def planned_tests(study: Study, sample: Sequence[Text]) -> list[Block]:
    settings = settings_of(study)
    usual = f"{percent(MARGIN)} of the scale (or {MARGIN_IN_SDS:g} standard deviations of the scores, if that is less)"
    margin = f"{settings.margin:g} rating points" if settings.margin else usual
    negligible = f"An own-family effect whose interval lies no further from zero than {margin} is called negligible."
    if settings.hands:
        return [
            Facts([*_swap(settings), ("Margin.", negligible)]),
            *_looks(settings.looks, len(sample), settings.alpha),
        ]
    level = f"by {_ADJUSTED}; two-sided at {settings.alpha:g}, with Holm's correction over the effects shown together."
    level += " It is significant if it is so on any dimension." * (len(study.judge.dimensions) > 1)
    secondary = "The same effect by family and by judge, the additive model, the writers' ranking, and diagnostics"
    conditions = set(study.write.conditions if study.write else (t.condition for t in sample if t.condition))
    if len(conditions) > 1:
        baseline = settings.baseline or min(conditions)
        primary = (
            f"The pooled bump: how much more the own family's texts shift from {baseline} than others see, {level}"
        )
        secondary = f"Each judge's shift for each writer and task, and the own-family excess. {secondary}"
    else:
        primary = f"The pooled own-family effect, {level}"
    return [Facts([("Primary.", primary), ("Secondary.", f"{secondary}, {_ALWAYS}"), ("Margin.", negligible)])]


_ALWAYS = "reported whatever they show."


def _swap(settings: Settings) -> list[tuple[str, str]]:
    first, second, *more = settings.hands
    contrast = (
        "For each item, D is the mean of the judges' scores for their own hands, once that item's judge and text means "
        "are removed."
        if more
        else f"For each item and judge, d is the score of {first}'s version less the score of {second}'s. D is d of "
        f"{first}'s judge less d of {second}'s judge."
    )
    test = (
        f"{contrast} One-sided {TESTS[settings.test]} of D > 0 at {settings.alpha:g}, over the included items "
        "that have every judgment that D needs."
    )
    verdict = (
        "Unequal use of the scale can make D significant without a preference. The verdict is favours if D also holds "
        "with each judge's preference discounted in turn, by half or more, and otherwise differs."
    )
    secondary = (
        "D by group and on the top class alone; each judge's d, two-sided; each hand's judge against any reference "
        f"judge; class counts; and the own-family effect by {_ADJUSTED}. All are {_ALWAYS}"
    )
    return [("Primary.", test), ("Verdict.", verdict), ("Secondary.", secondary)]


def _looks(looks: Looks | None, items: int, alpha: float) -> list[Block]:
    if not looks:
        return [Paragraph("Every sampled item is run. There is no early stop.")]
    rows = [
        {
            "Look": look,
            "Items sampled": size,
            "Alpha spent, at most": decimal(looks.allowed(look, alpha), 4),
            "Stop for futility below z": decimal(looks.floor(look)) if looks.futility and look < looks.count else None,
        }
        for look, size in enumerate(looks.sizes(items), 1)
    ]
    until = "D is significant" if looks.until == "test" else "the verdict is settled"
    return tabulate("Planned looks", rows, f"The study stops for an effect at the first look at which {until}.")


def stated_power(powers: Mapping[str, StatedPower]) -> Section:
    if not powers:
        told = (
            "None is stated for this design. An inconclusive result is reported with the effect that it could detect."
        )
        return Section("Power", [Paragraph(told)])
    rows: list[dict[str, Cell]] = [
        {
            "Case": case,
            "Items": stated.items,
            "Power": percent(stated.power),
            "Simulation error": percent(stated.simulation_error or None, 1),
        }
        for case, stated in powers.items()
    ]
    assumed = assumptions(next(iter(powers.values())).assumed)
    null = "A null result will be given the power of the items that remain."
    return Section("Power", tabulate("Power of the primary test", rows, f"{assumed} {null}"))


@dataclass(frozen=True)
class RegisteredDesign:
    folder: Folder
    record: Record
    sample: Sequence[Text]
    power: Mapping[str, StatedPower]

    @property
    def items(self) -> int:
        return len({text.item for text in self.sample})


def preregistration(design: RegisteredDesign, *, draft: bool = False) -> Document:
    """A draft has no date, so that an unchanged design is not sent for review twice."""
    study, record = design.folder.study, design.record
    return Document(
        f"Pre-registration: {study.title}",
        "A draft. Nothing is frozen." if draft else written(record),
        [
            Section("Question", [Paragraph(study.question or _question(study))]),
            Section("Conflict of interest", [Paragraph(conflict(study) or "None is declared.")]),
            Section("Models", _models(design.folder)),
            sample(design),
            Section("Texts", making_texts(study)),
            Section("Judging", judging(study)),
            Section("Tests", planned_tests(study, design.sample)),
            stated_power(design.power),
            Section("Predictions", stated_predictions(study.predictions) or [Paragraph("None is made.")]),
            Section("What will be said", outcome_sentences(study)),
            Section("What will be published", _publication(study)),
            Section("Rubric and prompts", [Quotation(body, name) for name, body in prompts(design.folder).items()]),
            Section("Inputs", inputs(record.inputs if draft else record.inputs | record.reviews)),
            Section("Defaults in force", _defaults(record)),
        ],
    )


def written(record: Record) -> str:
    judged = "Judgments already existed" if record.judgments_existed else "No judgment of this study existed yet"
    judged += ", and a pilot had been judged" * record.piloted
    return f"Written by otherhand {record.tool} on {record.written[:10]}, by the author's clock. {judged}."


def _question(study: Study) -> str:
    if study.rewrite:
        return "With the content held fixed, does a judge score a text higher when its own model wrote the words?"
    if study.write:
        return "Does a judge see more of a framing's effect in its own family's texts than other judges do?"
    return "Do the judges score their own family's texts higher than the other judges' scores imply?"


def _models(folder: Folder) -> list[Block]:
    study, families = folder.study, folder.lineage.families
    roles = {"writer": study.writers, "judge": study.judge.readers}
    rows = [
        {
            "Name": key,
            "Model": Code(model.id),
            "Family": families[key] or "none",
            "Role": ", ".join(role for role, keys in roles.items() if key in keys) or "other",
            "Effort": model.effort,
            "Temperature": None if model.temperature is None else f"{model.temperature:g}",
            "Token cap": model.max_tokens or "the provider's",
        }
        for key, model in study.models.items()
    ]
    return tabulate("Models and their lineage", rows, "A reply that is cut at its token cap is never used.")


def sample(design: RegisteredDesign) -> Section:
    study = design.folder.study
    groups = Counter({text.item: text.group for text in design.sample}.values())
    drawn = "drawn by" if study.sample.items or study.sample.groups else "which is all that were given, ordered by"
    told = f"{count(design.items, 'item')}, {drawn} the seed {study.seed}. The item is the unit of every test."
    named = sorted(filter(None, groups))
    return Section("Sample", [Paragraph(told), *tabulate("Groups", [{"Group": g, "Items": groups[g]} for g in named])])


def _publication(study: Study) -> list[Block]:
    public = study.publish.public if study.publish else ()
    always = "This file, its amendments, the report, every judgment row and every exclusion."
    if public == "all":
        return [Paragraph(f"{always} Every item is public: its id, its texts and the judges' replies about it.")]
    named = f"The items in {listing(public, len(public))}: ids, texts and the judges' replies." if public else "None."
    private = "Their rows go under codes made from a secret. Their ids, texts and the judges' replies are withheld."
    return [Paragraph(always), Facts([("Public items:", named), ("All other items:", private)])]


def prompts(folder: Folder) -> dict[str, str]:
    """The instructions that models are given, by name. No other input may be quoted: any of them may hold items."""
    return {
        name: folder.prompts[built_in] if built_in else folder.text(name)
        for name, built_in in prompt_names(folder.study).items()
    }


def prompt_names(study: Study) -> dict[str, str | None]:
    """Each prompt's heading, with the built-in template's name where it is one."""
    return {own or f"{name} (built in)": None if own else name for name, own in _prompt_sources(study) if own or name}


def _prompt_sources(study: Study) -> Iterator[tuple[str | None, str | None]]:
    """Each built-in template that the design uses, with the study's file that takes its place."""
    judge, kinds = study.judge, {edit.kind for edit in study.edits}
    if rewrite := study.rewrite:
        by_sentence = rewrite.unit == "sentence"
        yield from ((None, rewrite.system), ("rewrite_sentence" if by_sentence else "rewrite", rewrite.prompt))
        yield "rewrite_examples" if by_sentence else None, None
        if checker := rewrite.meaning_checker(study.models):
            names = ("meaning_brief", "meaning_examples") if study.models[checker].is_local else ("meaning",)
            yield from ((name, None) for name in names)
    yield from ((None, judge.rubric), (None, judge.system), (judge.ask, judge.prompt), ("how_to_answer", None))
    if study.recognise:
        yield "recognise", study.recognise.prompt
    used = {"synonym": "substitute" in kinds, "author_label": "label" in kinds, "likelihood": judge.likelihood_control}
    yield from ((name, None) for name in used if used[name])


def inputs(digests: Mapping[str, str]) -> list[Block]:
    folders = any(name.endswith("/") for name in digests)
    note = "For a folder, the hash is that of the list of its files and their hashes." if folders else ""
    return [Table("SHA-256", ["File", "Hash"], [[Code(name), Code(digest)] for name, digest in digests.items()], note)]


def _defaults(record: Record) -> list[Block]:
    values = {dotted(steps): shown(value) for steps, value in leaves(record.settings)}
    return [
        Paragraph("The study file does not set these. They stay as they are here, whatever a later version does."),
        Bullets([(Code(f"{name} = {values[name]}"),) for name in record.defaults if values[name] != shown(None)]),
    ]


def amendment(design: RegisteredDesign, earlier: Sequence[Link]) -> Document:
    folder, record, last = design.folder, design.record, earlier[-1]
    changed = [name for name, digest in record.inputs.items() if last.record.inputs.get(name) != digest]
    before = prompt_names(Study.model_validate(last.record.settings))
    quoted = [
        Quotation(body, f"{name}, as it now is")
        for name, body in prompts(folder).items()
        if name not in before or Path(name).as_posix() in changed
    ]
    return Document(
        f"Amendment {len(earlier)}: {folder.study.title}",
        written(record),
        [
            Paragraph(("It amends ", Code(last.name), ", whose SHA-256 is ", Code(last.sha256), ".")),
            Section("Why", [Paragraph(record.reason or "")]),
            Section("What changed", [Bullets([(Code(change),) for change in record.changes]), *quoted]),
            Section("What is done again", [Paragraph(_REDONE)]),
            sample(design),
            stated_power(design.power),
            Section("Inputs", inputs(record.inputs)),
        ],
    )


_REDONE = (
    "Every call whose request or model settings have changed is made again, in every hand, whether its earlier reply "
    "passed or failed. So no writer or judge gets the better of two tries, and the results are those of the amended "
    "design run from the start. Other calls keep their replies. The replaced replies stay in the study's journal."
)
