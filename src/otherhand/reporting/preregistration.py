"""PREREGISTRATION.md and its amendments. They are published as they stand, so they never quote an item."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from otherhand.archive.chain import Link, Record
from otherhand.archive.changes import public_diffs
from otherhand.archive.codes import public_labels
from otherhand.archive.settings import dotted, leaves, quoted_files, shown
from otherhand.planning.plan import RegisteredPower, registered_effect_power
from otherhand.records.calls import Request
from otherhand.records.texts import Text
from otherhand.reporting import registered_design as described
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
    tabulate,
)
from otherhand.reporting.numbers import count, decimal, listing
from otherhand.reporting.planning import registered_power_blocks
from otherhand.reporting.registered_design import every
from otherhand.reporting.registered_tests import is_descriptive, planned_tests
from otherhand.study.folder import Folder
from otherhand.study.schema.study_file import Study
from otherhand.study.sources import example_calls, frame

_REDONE = (
    "The results will be those of the amended design, run from the start. Every call whose request or model settings "
    "have changed is made again, whether its earlier reply passed or failed, so no model gets to keep the better of "
    "two tries. Other calls keep their replies, and no reply is deleted."
)
_SALTED = (
    "A salted hash is that of a receipt, which holds the file's own name and hash and a random salt. So nobody can use "
    "it to confirm a guess at a private input. The author keeps the receipt, and can show it with the file."
)


@dataclass(frozen=True)
class RegisteredDesign:
    folder: Folder
    record: Record
    sample: Sequence[Text]
    power: RegisteredPower | None

    @cached_property
    def labels(self) -> Mapping[str, Collection[str]]:
        """Those that may be published, by column."""
        return public_labels(self.folder.study, self.sample)


def preregistration(design: RegisteredDesign, *, draft: bool = False) -> Document:
    """A draft has no date and no hashes, so that an unchanged design is not sent for review twice."""
    folder, study, record = design.folder, design.folder.study, design.record
    question = study.question or _question(study, design.sample)
    return Document(
        f"Pre-registration: {study.title}",
        "A draft. Nothing is registered yet." if draft else _written(record),
        [
            Section("Question", [Paragraph(question), Paragraph(_summary(design))]),
            Section("Conflict of interest", [Paragraph(conflict(study) or "None is declared.")]),
            Section("Models", described.models(folder)),
            _sample(design),
            Section("Texts", described.making_texts(folder, design.sample)),
            Section("Judging", described.judging(study)),
            Section("Arms", described.arms(study)),
            _tests(design),
            _power(design),
            Section("Predictions", stated_predictions(study.predictions) or [Paragraph("None is made.")]),
            Section("What will be said", outcome_sentences(study)),
            Section("What will be published", _publication(study)),
            Section("Rubric and prompts", _prompts(folder)),
            Section("Appendix: inputs", [] if draft else _inputs(record)),
            Section("Appendix: defaults in force", _defaults(record, study)),
        ],
    )


def amendment(design: RegisteredDesign, earlier: Sequence[Link]) -> Document:
    folder, record, last = design.folder, design.record, earlier[-1]
    title = f"Amendment {len(earlier)}: {folder.study.title}"
    follows = Paragraph(("It follows ", Code(last.name), ", whose SHA-256 is ", Code(last.sha256), "."))
    if not record.changes:
        told = [Paragraph(record.reason or ""), Paragraph("This is a note. No input changed, and no call is repeated.")]
        return Document(title, _written(record), [follows, Section("What happened", told)])
    diffs = [Quotation(diff, f"The difference in {name}") for name, diff in public_diffs(folder, last).items()]
    return Document(
        title,
        _written(record),
        [
            follows,
            Section("Why", [Paragraph(record.reason or "")]),
            Section("What changed", [Bullets(record.changes), *diffs]),
            Section("What is done again", [Paragraph(_REDONE)]),
            _sample(design),
            *([_tests(design), _power(design)] if record.analysis_changes else []),
            Section("Appendix: the prompts as they now are", _examples(folder)),
            Section("Appendix: inputs", _inputs(record)),
        ],
    )


def _written(record: Record) -> str:
    judged = "Judgments already existed" if record.judgments_existed else "No judgment of this study existed yet"
    judged += ". A pilot had been run, whose judgments are no part of the study" * record.piloted
    return f"Written by otherhand {record.tool} on {record.written[:10]}, by the author's clock. {judged}."


def _question(study: Study, sample: Sequence[Text]) -> str:
    if study.rewrite:
        return "With the content held fixed, does a judge score a text higher when its own model wrote the words?"
    if study.write:
        return "Does a judge see more of a framing's effect in its own family's texts than other judges do?"
    if is_descriptive(study, sample):
        return "How do the judges score these texts, and where do they disagree?"
    return "Do the judges score their own family's texts higher than the other judges' scores imply?"


def _summary(design: RegisteredDesign) -> str:
    study, items = design.folder.study, len({text.item for text in design.sample})
    size = f"{'up to ' * bool(study.analysis.looks)}{count(items, 'topic' if study.write else 'item')}"
    judges = f"The judges are {every(study.judge.judges)}." if study.judge.judges[1:] else ""
    judges = judges or f"The judge is {study.judge.judges[0]}."
    if study.rewrite:
        return f"To find out, {every(study.writers)} each reword {size}, and the versions are judged blind. {judges}"
    if study.write:
        conditions = f"each of the conditions {every(f'“{name}”' for name in study.write.conditions)}"
        return f"To find out, texts on {size} are written by {every(study.writers)} under {conditions}. {judges}"
    return f"To find out, the existing texts of {size} are judged blind. {judges}"


def _sample(design: RegisteredDesign) -> Section:
    folder = design.folder
    return Section("Sample", described.sampling(folder.study, frame(folder), design.sample, design.labels["group"]))


def _tests(design: RegisteredDesign) -> Section:
    versions = every(f"{name} {version}" for name, version in design.record.methods.items())
    methods = Paragraph(
        f"The analysis uses these versions of otherhand's methods: {versions}. Results from a later version are "
        "reported as a re-analysis, beside the registered ones."
    )
    return Section("Tests", [*planned_tests(design.folder.study, design.sample, design.labels["condition"]), methods])


def _power(design: RegisteredDesign) -> Section:
    if is_descriptive(design.folder.study, design.sample):
        return Section("Power", [])
    if not (power := design.power):
        return Section("Power", _effect_power(design))
    hidden = {f"{text.group} alone" for text in design.sample if text.group not in design.labels["group"]}
    cases = {case: prospect for case, prospect in power.cases.items() if case not in hidden}
    return Section("Power", registered_power_blocks(replace(power, cases=cases)))


def _effect_power(design: RegisteredDesign) -> list[Block]:
    study, items = design.folder.study, len({text.item for text in design.sample})
    power = registered_effect_power(design.folder, items)
    rows: list[dict[str, Cell]] = [
        {
            "Condition": outcome.condition if outcome.condition in design.labels["condition"] else None,
            "Dimension": outcome.dimension,
            "Detectable effect": decimal(outcome.effect),
            f"Items needed for an effect of {power.points:g}": outcome.items_for_favours or "too many",
        }
        for outcome in power.outcomes
        if outcome.effect
    ]
    if not rows:
        return [Paragraph("None can be stated, because the primary effect cannot be estimated from this design.")]
    unit = "rating points" if study.judge.steps else "shares of votes"
    told = f"The table gives the smallest effect, in {unit}, that {count(items, 'item')} detect with 80% power."
    if noise := power.noise:
        source = "as measured in a pilot" if power.from_pilot else "an assumption"
        told += f" It is simulated, with an SD of {decimal(noise.sd)} between judges' scores for one text ({source})."
    return [Paragraph(told), *tabulate("Detectable effects", rows)]


def _publication(study: Study) -> list[Block]:
    public = study.publish.public if study.publish else ()
    always = "This file, its amendments, the report, every judgment and every exclusion will be published."
    if public == "all":
        return [Paragraph(f"{always} Every item is public: its id, its texts and the judges' replies about it.")]
    named = f"Those in {listing(public, len(public))}: ids, texts and the judges' replies." if public else "None."
    private = "Their scores are published under anonymous codes. Their ids, texts and judges' replies are withheld."
    return [Paragraph(always), Facts([("Public items:", named), ("All other items:", private)])]


def _prompts(folder: Folder) -> list[Block]:
    """No other input may be quoted: any of them may hold items."""
    own = [Quotation(folder.text(name).strip(), name) for name in quoted_files(folder.study)]
    told = Paragraph("Here is one prompt of each kind as a model will get it, with placeholders in square brackets.")
    return [*own, told, *_examples(folder)]


def _examples(folder: Folder) -> list[Block]:
    titles: dict[str, str] = {}
    for title, call in example_calls(folder):
        titles.setdefault("\n\n".join(_turns(call.request)), title)
    return [Quotation(prompt, title) for prompt, title in titles.items()]


def _turns(request: Request) -> Iterable[str]:
    turns = [("System", request.system)] if request.system else []
    turns += [turn for asked, answer in request.examples for turn in (("User", asked), ("Assistant", answer))]
    return [f"{role}: {words}" for role, words in [*turns, ("User", request.prompt)]] if turns else [request.prompt]


def _inputs(record: Record) -> list[Block]:
    rows = [
        {"File": Code(name), "SHA-256": Code(digest), "Salted": "yes" if name in record.salted else "no"}
        for name, digest in (record.inputs | record.reviews).items()
    ]
    return tabulate("Hashes of the inputs", rows, _SALTED)


def _defaults(record: Record, study: Study) -> list[Block]:
    values = {dotted(steps): shown(value) for steps, value in leaves(record.settings)}
    unused = _unused_settings(study)
    names = (name for name in record.defaults if values[name] != shown(None) and name not in unused)
    lines = [f"{name} = {values[name]}" for name in names]
    told = "The study file does not set these. They stay as they are here, whatever a later version does."
    return [Paragraph(told), Quotation("\n".join(lines))]


def _unused_settings(study: Study) -> set[str]:
    """Those that belong to another design. The record holds them all the same."""
    unused = {f"edits.{number}.phrases" for number, arm in enumerate(study.edits, 1) if not arm.substitute}
    if not study.rewrite:
        unused |= {"analysis.test", "analysis.power.effect", "analysis.power.noise", "judge.likelihood_control"}
    if not study.judge.rotate:
        unused.add("judge.overlap")
    if not any(study.models[key].is_local for key in study.judge.readers):
        unused.add("judge.familiarity")
    return unused
