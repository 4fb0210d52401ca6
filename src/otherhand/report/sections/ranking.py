"""Whether the own-family effect changes the writers' ranking."""

from collections.abc import Sequence

from otherhand.analysis.ranking import Estimate, Gap, Place, Ranking, View
from otherhand.report.charts import Forest, Mark
from otherhand.report.document import Block, Bullets, Cell, Figure, Paragraph, Section
from otherhand.report.numbers import count, listing
from otherhand.report.sections.blocks import fold, fold_if_long, on, tabulate
from otherhand.report.sections.units import Unit, level

MOST_DRAWN = 12

_VIEWS: dict[View, str] = {"as_judged": "As judged", "corrected": "Effect removed", "outsiders": "Outsiders alone"}
_WHEN: dict[View, str] = {"corrected": "with the own-family effect removed", "outsiders": "by outsiders alone"}


def ranking(rankings: Sequence[Ranking], unit: Unit, alpha: float) -> Section:
    rankings = [ranking for ranking in rankings if len(ranking.standings) > 1]
    if not rankings:
        return Section("The writers' ranking", [])
    introduction = (
        "The writers are ranked three ways: as judged; with the estimated own-family effect taken off their own "
        "family's scores; and by the judges outside their family alone."
    )
    blocks: list[Block] = [Paragraph(introduction), *_one(rankings[0], unit, alpha)]
    for other in rankings[1:MOST_DRAWN]:
        blocks += fold(f"The ranking{on(other.dimension)}", _one(other, unit, alpha))
    if left_out := len(rankings[MOST_DRAWN:]):
        blocks.append(Paragraph(f"The rankings on {count(left_out, 'more dimension')} are in the JSON result."))
    notes = list(dict.fromkeys(note for ranking in rankings for note in ranking.notes))
    return Section("The writers' ranking", [*blocks, *([Bullets(notes)] if notes else [])])


def change(rankings: Sequence[Ranking], unit: Unit) -> str:
    """Whether the result changes, in a sentence or two. Empty where there are not two writers to compare."""
    gaps = [(ranking.dimension, gap) for ranking in rankings for gap in ranking.gaps]
    views = [view for view in _WHEN if any(getattr(gap, view) for _, gap in gaps)]
    if not views:
        return "That cannot be told: these judgments give no second view of the writers' ranking." if gaps else ""
    reversals = [(dimension, gap) for dimension, gap in gaps if gap.reversed_in]
    clear = [(dimension, gap) for dimension, gap in reversals if gap.beyond_noise]
    if reversals:
        dimension, gap = (clear or reversals)[0]
        when = " and ".join(_WHEN[view] for view in gap.reversed_in)
        first = f"{gap.behind} overtakes {gap.ahead}{on(dimension)} {when}"
        if len(reversals) == 1:
            return f"Yes: {first}." if clear else f"Perhaps: {first}, but the change is within noise."
        pairs = f"{count(len(reversals), 'pair')} of writers change places"
        if clear:
            return f"Yes. {pairs}, {len(clear):,} beyond noise. For one, {first}."
        return f"Perhaps. {pairs}, though none beyond noise. For one, {first}."
    same = f"The writers' order is the same {' and '.join(_WHEN[view] for view in views)}"
    if unplaced := dict.fromkeys(s.writer for r in rankings for s in r.standings if not (s.corrected or s.outsiders)):
        return f"{same}, but the place of {listing(unplaced, 3)} could not be checked."
    if len(rankings) > 1:
        return f"{same}, on every dimension."
    top = rankings[0].gaps[0]
    view = next((view for view in views if getattr(top, view)), None)
    if view is None:
        return f"{same}."
    before, after = unit.estimate(top.as_judged.estimate), _estimate(getattr(top, view), unit)
    return f"{same}. The lead of {top.ahead} over {top.behind} is {before} as judged, and {after} {_WHEN[view]}."


def _one(ranking: Ranking, unit: Unit, alpha: float) -> list[Block]:
    where = on(ranking.dimension)
    measure = "Win rate, with a tie as half" if ranking.unit == "win_rate" else "Mean rating"
    marks = [
        Mark(standing.writer, place.estimate, place.ci, name)
        for standing in ranking.standings[:MOST_DRAWN]
        for view, name in _VIEWS.items()
        if (place := getattr(standing, view))
    ]
    note = f"With {level(alpha)} intervals. To compare two writers, use the interval of their gap."
    if len(ranking.standings) > MOST_DRAWN:
        note = f"The best {MOST_DRAWN} of {len(ranking.standings):,} writers as judged. {note}"
    standings: list[dict[str, Cell]] = [
        {
            "Writer": standing.writer,
            **{name: _estimate(getattr(standing, view), unit) for view, name in _VIEWS.items()},
            "Ranks": " · ".join(str(p.rank) if (p := getattr(standing, view)) else "–" for view in _VIEWS),
            "Items": standing.items,
        }
        for standing in ranking.standings
    ]
    trust: list[dict[str, Cell]] = [
        {"Writer": s.writer, "Rely on": listing(s.rely_on) or "none", "Set aside": listing(s.set_aside) or "none"}
        for s in ranking.standings
    ]
    reversals = sorted(ranking.reversals, key=lambda gap: not gap.beyond_noise)
    noise = "Beyond noise means that the new order is itself significant, and so is the change in the gap."
    aside = "Set aside: the writer's own family, unless its effect is negligible, and judges of unknown lineage."
    return [
        Figure(f"The ranking three ways{where}", Forest(marks, measure, reference=None), note),
        *fold_if_long(
            [
                *tabulate(
                    f"The writers' standings{where}",
                    standings,
                    "Ranks are as judged, with the effect removed, and by outsiders.",
                ),
                *_gaps(f"Pairs that change places{where}", reversals, unit, noise),
            ]
        ),
        *fold("Gaps between neighbours", _gaps(f"Gaps{where}", [g for g in ranking.gaps if not g.reversed_in], unit)),
        *fold("Which judges to rely on for which writers", tabulate(f"Judges to rely on{where}", trust, aside)),
    ]


def _gaps(title: str, gaps: Sequence[Gap], unit: Unit, note: str = "") -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {
            "Ahead": gap.ahead,
            "Behind": gap.behind,
            **{name: _estimate(getattr(gap, view), unit) for view, name in _VIEWS.items()},
            "Beyond noise": ("yes" if gap.beyond_noise else "no") if gap.reversed_in else None,
        }
        for gap in gaps
    ]
    return tabulate(title, rows, note)


def _estimate(value: Estimate | None, unit: Unit) -> Cell:
    return unit.estimate(value.estimate, value.ci, sign=not isinstance(value, Place)) if value else None
