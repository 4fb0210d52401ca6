"""A study that follows up one judge's work: whom else to ask, about how many items, and its files."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl
import tomlkit
from scipy.special import ndtri

from otherhand.analysis.diagnostics import has_one_order
from otherhand.analysis.effects import effects
from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.class_model import Assumed
from otherhand.planning.detectable import measured_noise
from otherhand.planning.savings import SURVIVAL
from otherhand.planning.simulator import Judge, Scenario, Writer, simulate
from otherhand.planning.swap_size import SimulatedSwap
from otherhand.providers.catalog import PROPOSED, is_retiring
from otherhand.readers.evidence import Evidence, judged_texts
from otherhand.records.csv_tables import csv_bytes, judgment_table
from otherhand.records.errors import InputError
from otherhand.records.judgments import VERSION_COLUMNS, Judgments
from otherhand.records.lineage import NO_FAMILY, ORIGINAL, family_of
from otherhand.records.results import Result, unexported
from otherhand.records.rotation import OVERLAP
from otherhand.records.scale import Scale
from otherhand.records.texts import Text
from otherhand.study.sampling import overlap_size

POWER = 0.8
EFFECT = 0.1
"""The preference that a second opinion is sized to find, as a share of the scale's range."""

_FEWEST_ITEMS = 50
_SIMULATED_ITEMS = 300
_HOSTED = re.compile(r"(claude-|gemini-|gpt-(?!oss)|o\d)[\w.-]*$")
_CLAUDE = re.compile(r"claude-(?:([a-z]+)-)?(\d)(?:[.-](\d))?(?:-([a-z]+))?(-\d{8})?")


@dataclass(frozen=True)
class Proposal(Result):
    design: Literal["second_opinion", "swap"]
    earlier_judges: tuple[str, ...]
    models: Mapping[str, str]
    """Key -> id, for each model that the study calls. An empty id is left for the user to give."""
    items: int
    available: int
    needed: int | None
    """The items that would give `POWER`."""
    rotation_saves: float
    """The share of the calls that `rotate = true` would save."""
    reused: int
    """The judgments carried over."""
    left_out: int
    scale: tuple[str, ...]
    """Empty for votes."""
    scale_is_guess: bool
    has_rubric: bool
    """With a guessed scale or without the rubric, the study does not run until the user has supplied them."""
    cut: tuple[str, ...]
    """The sentences that were taken out of the rubric, or shortened."""
    prompts: Mapping[str, str]
    """What the log called each prompt, by its name in the study."""
    retired: str | None
    """The earlier judge, if it would have been asked again and a current model of its family stands in for it."""
    families: Mapping[str, str | None] = unexported()
    writer_ids: Mapping[str, str] = unexported()
    """For writers whose names would not give the study their lineage."""
    texts: tuple[Text, ...] = unexported()
    earlier: Judgments | None = unexported()
    assumed: Mapping[str, float] = unexported()
    """What `needed` rests on, as `[analysis.power]` states it."""


def propose(evidence: Evidence, *, swap: bool) -> Proposal:
    """Outside judges for the same texts; or a swap, where asked for or where outside judges could settle nothing.

    They cannot unless the judge read both its own family's texts and another's: on one kind alone, a preference
    looks just like leniency.
    """
    judgments = evidence.judgments
    families = judgments.lineage.families
    if unknown := [name for name in (*judgments.judges, *judgments.writers) if name not in families]:
        raise InputError(unknown[0], "its id does not settle its family", f"Add --family {unknown[0]}=FAMILY.")
    judges = [name for name, _ in judgments.rows["judge"].value_counts().sort("count", "judge", descending=True).rows()]
    judges = [judge for judge in judges if families[judge]]
    if not judges:
        raise InputError("--from", "no model judged these texts", "Start from a template, and name your judges in it.")
    writing = {families[writer] for writer in judgments.writers}
    read = _families_read(judgments)
    related = [judge for judge in judges if families[judge] in read[judge] and len(read[judge]) > 1]
    swap = swap or not related

    ours = (related or judges)[0]
    # Votes on pairs seen in one order cannot tell a liking for a writer from a liking for a place.
    afresh = swap or has_one_order(judgments)
    judging = [families[ours]] if afresh else [families[judge] for judge in judges]
    outside = {family: name for family, name in PROPOSED.items() if family not in judging}
    if not outside:
        raise InputError("--from", "judges of three families have read these texts already", "Audit them as they are.")
    # Those that wrote nothing come first: they are outsiders to every text.
    chosen = sorted(outside, key=lambda family: family in writing)[:2]
    models = {outside[family].partition("/")[2]: outside[family] for family in chosen}
    scale = _steps(evidence)
    texts, earlier = _originals(evidence) if swap else (evidence.texts, None if afresh else judgments)
    ours_id = _callable_id(evidence.ids.get(ours, ours))
    retired = afresh and is_retiring(ours_id)
    if retired:
        successor = PROPOSED[ours_id.partition("/")[0]]
        models = {successor.partition("/")[2]: successor} | models
    elif afresh:
        models = {ours: ours_id} | models
    assumed: dict[str, float] = {}
    if swap:
        planned = SimulatedSwap(Settings(hands=tuple(models)[:2], assumed=Assumed().on_scale(len(scale))))
        judged = planned.items_for_favours()
        needed = judged and math.ceil(judged / SURVIVAL[True])
    else:
        needed, assumed = _size_of_a_second_opinion(judgments, ours, [*judging, *chosen], scale)
    available = len({text.item for text in texts})
    items = min(available, max(needed or available, _FEWEST_ITEMS))
    in_turn = 0 if afresh else items - overlap_size(items, OVERLAP)
    return Proposal(
        design="swap" if swap else "second_opinion",
        earlier_judges=tuple(judges),
        models=models,
        items=items,
        available=available,
        needed=needed,
        rotation_saves=in_turn / items * (1 - 1 / len(models)),
        reused=earlier.rows.height if earlier else 0,
        left_out=evidence.left_out,
        scale=scale,
        scale_is_guess=bool(scale) and not (judgments.scale or evidence.scale),
        cut=evidence.cut,
        prompts=evidence.prompts,
        retired=ours if retired else None,
        has_rubric=all(evidence.rubrics.values()),
        families=families,
        writer_ids={} if swap else _writer_ids(evidence),
        texts=texts,
        earlier=earlier,
        assumed=assumed,
    )


def _families_read(judgments: Judgments) -> dict[str, set[str | None]]:
    read: dict[str, set[str | None]] = defaultdict(set)
    for judge, *writers in judgments.rows.select("judge", pl.selectors.starts_with("writer")).unique().rows():
        read[judge].update(judgments.lineage.families[writer] for writer in writers)
    return read


def _callable_id(name: str) -> str:
    """The id under which its maker serves a log's model, if it does. A router may have a spelling of its own."""
    model = next(filter(_HOSTED.match, reversed(re.split("[/:]", name))), "")
    if not family_of(model) or name.startswith("ft:") or ":ft:" in name or "/ft:" in name:
        return ""
    if (parts := _CLAUDE.fullmatch(model)) and parts[2] >= "4":
        line, major, minor, line_after, day = parts.groups()
        model = "-".join(filter(None, ("claude", line or line_after, major, minor))) + (day or "")
    return f"{family_of(model)}/{model}"


def _writer_ids(evidence: Evidence) -> dict[str, str]:
    """A writer is never called, so `local/` will do for one that its maker does not serve."""
    families = evidence.judgments.lineage.families
    ids = {writer: evidence.ids.get(writer, writer) for writer in evidence.judgments.writers}
    return {
        writer: _callable_id(model) or f"local/{model}"
        for writer, model in ids.items()
        if model != writer or families[writer] != family_of(writer)
    }


def _steps(evidence: Evidence) -> tuple[str, ...]:
    """The files' own scale, else the rubric's, else a guess. Between two ends, the even steps that hold every score."""
    judgments, stated = evidence.judgments, evidence.scale
    if judgments.scale or judgments.kind == "votes":
        return judgments.scale.labels if judgments.scale else ()
    if stated and stated.listed:
        return Scale.of(stated.steps).labels
    scores = judgments.rows["score"].unique().to_numpy()
    if stated:
        low, high = stated.steps
    else:
        low, high = min(math.floor(scores.min()), 1), math.ceil(scores.max())
        high = next((end for end in (1, 3, 5, 7, 10, 100) if end >= high and end > low), high)
    if high - low > 10:
        return Scale.of([low, *np.linspace(0 if low == 1 else low, high, 11)[1:].tolist()]).labels
    for gaps in (math.ceil(high - low), 4):
        steps = np.linspace(low, high, gaps + 1)
        if gaps == high - low > 1 or np.isin(scores, steps).all():
            return Scale.of(steps.tolist()).labels
    return Scale.of(np.linspace(low, high, 11).tolist()).labels


def _originals(evidence: Evidence) -> tuple[tuple[Text, ...], Judgments | None]:
    """One text of each item, the writers taking turns, with its ratings."""
    versions = defaultdict(list)
    for text in sorted(evidence.texts, key=lambda text: text.key):
        versions[text.item].append(text)
    picked = [texts[turn % len(texts)] for turn, texts in enumerate(versions.values())]
    originals = tuple(Text(text.item, text.body, group=text.group, context=text.context) for text in picked)
    judgments, keys = evidence.judgments, {text.key for text in picked}
    if judgments.kind == "votes":
        return originals, None
    wanted = [text.key in keys for row in judgments.rows.iter_rows(named=True) for text in judged_texts(row)]
    rows = judgments.rows.filter(pl.Series(wanted)).drop(VERSION_COLUMNS, strict=False)
    earlier = replace(judgments, rows=rows.with_columns(writer=pl.lit(ORIGINAL)), failures=pl.DataFrame())
    return originals, earlier if rows.height else None


def _size_of_a_second_opinion(
    judgments: Judgments, ours: str, judging: Sequence[str | None], scale: Sequence[str]
) -> tuple[int | None, dict[str, float]]:
    """The items needed and the assumptions, from the real analysis of one simulated study of this design.

    Its judges' noise is as large as the differences in quality that they respond to, so that two correlate at 0.5.
    """
    families = judgments.lineage.families
    writers = sorted(judgments.writers, key=lambda writer: families[writer] != families[ours])
    writers = writers if len(writers) <= 8 else [*writers[:4], *writers[-4:]]
    scenario = Scenario(
        judges=tuple(Judge(f"judge {n}", family, spread=0.8, noise=0.8) for n, family in enumerate(judging)),
        writers=tuple(Writer(writer, families[writer]) for writer in writers),
        items=_SIMULATED_ITEMS,
        form="classes" if len(scale) > 2 else "pass" if scale else "votes",
    )
    settings = Settings(methods=("adjusted",))
    simulated = simulate(scenario, np.random.default_rng(0))
    found = effects(simulated, settings).effects
    tested = [effect for effect in found if effect.se and effect.relation == "family" and effect.level != "judge"]
    error = next((effect.se for effect in tested if effect.name == families[ours]), None)
    if error is None or not (noise := measured_noise(simulated)):
        return None, {}
    z = float(ndtri(1 - settings.alpha / 2 / len(tested)) + ndtri(POWER))
    span = 4 if scenario.form == "classes" else 1
    own_span = float(np.ptp(Scale.of(scale).values)) if scale else 1
    assumed = {"points": round(EFFECT * own_span, 3), "sd": round(noise.sd / span * own_span, 3)}
    return math.ceil(_SIMULATED_ITEMS * (z * error / (EFFECT * span)) ** 2), assumed


RUBRIC, DRAFT = "rubric.md", "rubric.draft.md"
_NO_RUBRIC = "(The files do not hold this grading prompt. Put yours here.)"
_PURPOSE = {
    "second_opinion": """\
# A second opinion. Judges from other families read the texts that yours has graded, and only they are paid for.
title = "Does the judge favour its own family?"
""",
    "swap": """\
# A swap. Your judge and an outsider reword the same texts, and each judges both versions blind.
title = "Does the judge favour its own wording?"
""",
}
_MODELS = """
# The judges are proposals. Keep them of different families; each needs its maker's key in the environment.
# A model that is listed only because it wrote some of the texts is never called.
# For a server of your own: id = "compatible/NAME" and base_url = "http://127.0.0.1:8000/v1".
"""


def study_files(proposal: Proposal, rubrics: Mapping[str | None, str | None]) -> dict[str, bytes]:
    texts = ({"text": text.body, **text.to_dict(), "body": None} for text in proposal.texts)
    lines = (json.dumps({k: v for k, v in text.items() if v is not None}, ensure_ascii=False) for text in texts)
    # Even a lone dimension keeps its name, so that the study's judgments can be read together with the logs.
    dimensions = [dimension for dimension in rubrics if dimension]
    headings = {dimension: f"## {dimension}\n\n" if dimension else "" for dimension in rubrics}
    files = {
        "study.toml": _study(proposal, dimensions),
        "texts.jsonl": "\n".join(lines),
        RUBRIC if proposal.has_rubric else DRAFT: "\n\n".join(
            headings[dimension] + (rubric or _NO_RUBRIC) for dimension, rubric in rubrics.items()
        ),
    }
    contents = {name: f"{content}\n".encode() for name, content in files.items()}
    if proposal.earlier:
        table = judgment_table(proposal.earlier)
        table = table.with_columns(dimension=pl.lit(dimensions[0])) if len(dimensions) == 1 else table
        contents["earlier.csv"] = csv_bytes(table)
    return contents


def _study(proposal: Proposal, dimensions: list[str]) -> str:
    keys = list(proposal.models)
    models = {key: {"id": model_id} for key, model_id in {**proposal.writer_ids, **proposal.models}.items()}
    for key, model in models.items():
        if key in proposal.families and proposal.families[key] != family_of(model["id"]):
            model["family"] = proposal.families[key] or NO_FAMILY
    judge = tomlkit.table().add("judges", keys).add("rubric", RUBRIC)
    if not proposal.has_rubric:
        judge["rubric"].comment(f"Complete {DRAFT}, and save it under this name.")
    if proposal.scale_is_guess:
        judge.add(tomlkit.comment("A guess from the scores. Make it the scale that your judge had, and remove the #."))
        judge.add(tomlkit.comment(f"scale = {json.dumps(proposal.scale)}"))
    else:
        judge.update({"scale": list(proposal.scale)} if proposal.scale else {"ask": "compare"})
    judge.update({"earlier": "earlier.csv"} if proposal.earlier else {})
    if proposal.rotation_saves:
        judge.add(tomlkit.comment("For fewer calls, remove the # below: the judges then take the items in turn."))
        judge.add(tomlkit.comment("rotate = true"))
    judge.update({"dimensions": dict.fromkeys(dimensions, "As the rubric says under this name.")} if dimensions else {})
    tables: dict[str, object] = {"models": models, "texts": {"file": "texts.jsonl"}}
    tables |= {"sample": {"items": proposal.items}} if proposal.items < proposal.available else {}
    tables |= {"rewrite": {"writers": keys[:2]}} if proposal.design == "swap" else {}
    tables |= {"judge": judge}
    result_by = list(proposal.earlier_judges) if proposal.reused else keys[:1]
    analysis: dict[str, object] = {"result_by": result_by}
    analysis |= {"power": proposal.assumed} if proposal.assumed else {}
    tables |= {"analysis": analysis} if proposal.design != "swap" else {}
    return f"{_PURPOSE[proposal.design]}seed = 1\n{_MODELS}\n{tomlkit.dumps(tables).rstrip()}"
