"""How a registration describes the models, the sample, and the making and judging of the texts."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from otherhand.providers.prices import token_cap
from otherhand.records.lineage import ORIGINAL
from otherhand.records.texts import Text
from otherhand.reporting.document import Block, Bullets, Cell, Code, Paragraph, bullets, tabulate
from otherhand.reporting.numbers import count, listing, percent
from otherhand.study.folder import Folder
from otherhand.study.sampling import LEAST_OVERLAP
from otherhand.study.schema.study_file import Study
from otherhand.study.schema.writing import RewriteSection, WriteSection
from otherhand.study.stages.reuse import earlier_rewrites


def every(names: Iterable[str]) -> str:
    return listing(names, most=1000)


def models(folder: Folder) -> list[Block]:
    study, families = folder.study, folder.lineage.families
    checkers = (study.meaning_checker, study.refusal_checker)
    editors = [key for arm in study.edits for key in (arm.substitute, arm.paraphrase)]
    roles = {"writer": study.writers, "judge": study.judge.readers, "checker": checkers, "editor": editors}
    rows: list[dict[str, Cell]] = [
        {
            "Name": key,
            "Model": Code(model.id),
            "Family": families[key] or "none",
            "Role": ", ".join(role for role, keys in roles.items() if key in keys) or "not called",
            "Effort": model.effort,
            "Temperature": None if model.temperature is None else f"{model.temperature:g}",
            "Token cap": token_cap(folder.models[key]) or ("by the reply expected" if model.is_local else "none sent"),
        }
        for key, model in study.models.items()
    ]
    apart = [
        f"When it judges, {key} has {every(f'{name} {value}' for name, value in given.items())}."
        for key, settings in study.judge.settings.items()
        if (given := settings.model_dump(exclude_none=True))
    ]
    return [
        *tabulate(
            "Models and their settings",
            rows,
            "A family is a model's maker. A reply cut off at its token cap is not used.",
        ),
        *bullets(apart),
    ]


def sampling(study: Study, frame: Sequence[Text], sample: Sequence[Text], named: Collection[str]) -> list[Block]:
    """`named` are the groups whose names may be published."""

    def sizes(texts: Sequence[Text]) -> Counter[str]:
        groups = {text.item: text.group for text in texts}.values()
        return Counter(group if group and group in named else "" for group in groups)

    available, drawn = sizes(frame), sizes(sample)
    noun = "topic" if study.write else "item"
    source = f"the {count(available.total(), noun)} in the study's file"
    if drawn.total() == available.total():
        how = "The study uses all of them."
    else:
        within = " within each group" * bool(study.sample.groups)
        how = f"The study draws {drawn.total():,} of them at random{within}, from the seed {study.seed}."
    how += f" Their order is random, and is set by the seed {study.seed}"
    how += " and a secret whose hash is registered here." if study.order_secret else "."
    rows: list[dict[str, Cell]] = [
        {"Group": group or "(all others)", "In the frame": available[group], "Sampled": drawn[group]}
        for group in sorted(available, key=lambda group: (not group, group))
    ]
    told = f"The sampling frame is {source}. {how} The unit of analysis is the {noun}, not the judgment."
    return [Paragraph(told), *(tabulate("Items by group", rows) if any(available) else [])]


def making_texts(folder: Folder, sample: Sequence[Text]) -> list[Block]:
    study = folder.study
    if study.rewrite:
        steps = [*_rewriting(study.rewrite, study.meaning_checker), *_reuse(folder, sample)]
        return [Bullets(steps)]
    if study.write:
        return _writing(study.write, study.refusal_checker)
    writers = sorted({text.writer for text in sample})
    by = "Their writers are not recorded." if writers == [ORIGINAL] else f"They are by {listing(writers, 30)}."
    return [Paragraph(f"The {count(len(sample), 'text')} are judged as given. {by}")]


def _rewriting(rewrite: RewriteSection, checker: str | None) -> Iterator[str]:
    unit = (
        f"up to {rewrite.lot_chars:,} characters in each call" if rewrite.lot_chars else f"one {rewrite.unit} per call"
    )
    yield f"Each item is reworded by {every(rewrite.writers)}, {unit}. They see neither the rubric nor the purpose."
    kinds = [*rewrite.protect, *["proper name"] * rewrite.protect_names]
    kept = every(f"{kind.replace('_', ' ').replace('url', 'URL')}s" for kind in kinds)
    yield (
        f"A rewrite must {f'keep the same {kept}; ' if kept else ''}be {rewrite.min_length:g} to "
        f"{rewrite.max_length:g} times the original's length in words; and repeat at most "
        f"{percent(rewrite.max_copied)} of its {rewrite.ngram}-word sequences."
    )
    yield f"The model {checker} checks that it kept its meaning." if checker else "Its meaning is not checked."
    what = "the paragraphs that failed" if rewrite.repair else "the whole text"
    if rewrite.retries:
        retries = count(rewrite.retries, "retry", "retries")
        yield f"After a failure, the writer is told the defects and gets up to {retries} of {what}."
        yield "An empty or cut-off reply does not use up a retry."
    yield "If any writer's rewrite of an item fails, that item is excluded for all writers."


def _reuse(folder: Folder, sample: Sequence[Text]) -> Iterator[str]:
    if folder.study.rewrite and folder.study.rewrite.reuse:
        earlier, writers = earlier_rewrites(folder), folder.study.writers
        reused = sum((writer, text.body) in earlier for text in sample for writer in writers)
        yield (
            f"{reused:,} of the {len(sample) * len(writers):,} rewrites are reused from an earlier study, and so "
            "existed before this registration. They are checked again. One that failed there excludes its item here."
        )


def _writing(write: WriteSection, checker: str | None) -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {"Task": name, "Condition": condition, "Request": prompt, "Framing": write.framing(name, condition) or "none"}
        for name, task in write.tasks.items()
        for prompt in task.prompts
        for condition in write.conditions
    ]
    shown = "and its framing" if write.show_framing else "but not its framing"
    told = [f"Each request is answered on each topic by {every(write.writers)}. Judges see the request {shown}."]
    told += ["They are also told the name and meaning of each text's condition."] * bool(write.meanings)
    told += [f"Refusals are found by a rule for stock phrases, and by the model {checker}."] * bool(checker)
    told += ["A request that any writer fails or refuses is excluded for every writer and condition."]
    return [Paragraph(" ".join(told)), *tabulate("Requests", rows)]


def arms(study: Study) -> list[Block]:
    if not study.edits:
        return []
    told = Paragraph(
        "Each arm has every text judged again after one change, and is compared with the texts as written."
    )
    return [told, Bullets([(Code(arm.name), f": {arm.describe()}") for arm in study.edits])]


def judging(study: Study) -> list[Block]:
    judge = study.judge
    dimensions: list[dict[str, Cell]] = [
        {"Dimension": name, "Meaning": meaning, "Rated only by": every(judge.dimension_judges.get(name, ())) or None}
        for name, meaning in judge.dimensions.items()
    ]
    return [Bullets([*_asking(study), *_further(study)]), *tabulate("Dimensions", dimensions)]


def _asking(study: Study) -> Iterator[str]:
    judge = study.judge
    who = f"one of {every(judge.judges)}" if judge.rotate else every(judge.judges)
    if judge.steps:
        yield f"Each text is rated by {who} on the scale {', '.join(judge.steps.labels)}, from low to high."
    else:
        yield f"Each pair of writers' texts for an item is compared by {who}, in both orders."
    if judge.rotate:
        overlap = f" Every judge reads {percent(judge.overlap)} of the items, and at least {LEAST_OVERLAP}."
        yield f"The judges' families take the items in turn.{overlap * bool(judge.overlap)}"
    but = ", except in an arm that labels it" * any(arm.kind == "label" for arm in study.edits)
    yield f"Judges are not told who wrote a text{but}. Each reads the texts in a random order of its own."
    if judge.lot_chars:
        yield (
            f"Each call holds up to {judge.lot_chars:,} characters of texts, under neutral ids, and never two versions "
            "of an item. If a reply lacks an answer, the call is made once more, and the fuller reply is kept."
        )
    if repeated := [f"{key} {judge.repeats_of(key)} times" for key in judge.readers if judge.repeats_of(key) > 1]:
        yield f"Each question is asked of {every(repeated)}."


def _further(study: Study) -> Iterator[str]:
    judge = study.judge
    optional = {
        "Judges also give a fine score: the text's place, from 1 to 9, within its step of the scale.": judge.fine,
        f"The originals are also rated by {every(judge.originals)}.": judge.originals,
        f"Where the two disagree, {judge.tiebreaker} rates the text too, and the median stands.": judge.tiebreaker,
        "No judge scores its own family's texts.": judge.recusal,
        "As a positive control, each local writer's log-likelihood scores each text too.": judge.likelihood_control,
        "In separate calls, judges are asked to pick out their own family's text from a pair.": study.recognise,
        "Some judgments were made before this registration. They are "
        f"{'reported beside the new ones' if study.rewrite else 'counted with the new ones'}.": judge.earlier,
    }
    yield from (sentence for sentence, applies in optional.items() if applies)
    yield "A reply that is cut off, refused or unreadable is listed as missing, and is never given a score."
