"""PREREGISTRATION.md. It is published as it stands, so it tells of items only in counts and hashes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from otherhand.records.texts import Text
from otherhand.registration.chain import Record
from otherhand.registration.changes import shown
from otherhand.registration.frozen import dotted, leaves
from otherhand.reporting.document import Block, Bullets, Code, Document, Facts, Paragraph, Quotation, Section, Table
from otherhand.reporting.numbers import count, listing
from otherhand.reporting.preregistration.planned_design import judging, making_texts
from otherhand.reporting.preregistration.planned_tests import planned_tests, stated_power
from otherhand.reporting.sections.blocks import tabulate
from otherhand.reporting.sections.commitments import conflict, outcome_sentences, stated_predictions
from otherhand.stats.power import StatedPower
from otherhand.study.folder import Folder
from otherhand.study.schema import Study


@dataclass(frozen=True)
class Design:
    folder: Folder
    record: Record
    sample: Sequence[Text]
    power: Mapping[str, StatedPower]

    @property
    def items(self) -> int:
        return len({text.item for text in self.sample})


def preregistration(design: Design, *, draft: bool = False) -> Document:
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


def sample(design: Design) -> Section:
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
