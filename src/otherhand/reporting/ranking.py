"""Whether the own-family effect changes the writers' ranking."""

from collections.abc import Sequence

from otherhand.analysis.contrasts import Stated
from otherhand.analysis.ranking.standings import Gap, Place, Ranking, View
from otherhand.reporting.document import (
    Block,
    Cell,
    Figure,
    Forest,
    Mark,
    Paragraph,
    Section,
    bullets,
    fold,
    fold_if_long,
    on,
    tabulate,
)
from otherhand.reporting.numbers import count, listing
from otherhand.reporting.units import Unit, level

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
    blocks: list[Block] = [Paragraph(introduction + _whose(rankings)), *_one(rankings[0], unit, alpha)]
    for other in rankings[1:MOST_DRAWN]:
        blocks += fold(f"The ranking{on(other.dimension)}", _one(other, unit, alpha))
    if left_out := len(rankings[MOST_DRAWN:]):
        blocks.append(Paragraph(f"The rankings on {count(left_out, 'more dimension')} are in the JSON result."))
    notes = list(dict.fromkeys(note for ranking in rankings for note in ranking.notes))
    return Section("The writers' ranking", [*blocks, *bullets(notes)])


def change(rankings: Sequence[Ranking], unit: Unit) -> str:
    """Whether the result changes, in a sentence or two. Empty where there are not two writers to compare."""
    return (verdict := _change(rankings, unit)) and verdict + _whose(rankings)


def _whose(rankings: Sequence[Ranking]) -> str:
    judges = dict.fromkeys(judge for ranking in rankings for judge in ranking.judged_by)
    return f" The result as judged is that of {listing(judges, 4)} alone." if judges else ""


def _change(rankings: Sequence[Ranking], unit: Unit) -> str:
    gaps = [(ranking.dimension, gap) for ranking in rankings for gap in ranking.gaps]
    views = [view for view in _WHEN if any(getattr(gap, view) for _, gap in gaps)]
    if not views:
        return (
            "That cannot be told: neither outsiders nor an estimate of the effect give a second ranking."
            if gaps
            else ""
        )
    reversals = [(dimension, gap) for dimension, gap in gaps if gap.reversed_in]
    clear = [(dimension, gap) for dimension, gap in reversals if gap.beyond_noise]
    lost = [(dimension, gap) for dimension, gap in gaps if gap.lost_in]
    if clear:
        more = f" In all, {len(reversals):,} pairs change places, {len(clear):,} beyond noise." * (len(reversals) > 1)
        return f"Yes. {_overtaking(*clear[0])}.{more}"
    if lost:
        dimension, gap = lost[0]
        more = f" In all, {len(lost):,} leads are lost like this." * (len(lost) > 1)
        return f"Yes. {_lead(dimension, gap, gap.lost_in[0], unit)}, which is no longer a clear lead.{more}"
    if reversals:
        more = f" So is that of {count(len(reversals) - 1, 'other pair')}." * (len(reversals) > 1)
        return f"Not clearly. {_overtaking(*reversals[0])}, but the new order is within noise.{more}"
    same = f"order is the same {' and '.join(_WHEN[view] for view in views)}"
    if unplaced := dict.fromkeys(s.writer for r in rankings for s in r.standings if not (s.corrected or s.outsiders)):
        return f"That cannot be told for {listing(unplaced, 3)}. The other writers' {same}."
    dimension, top = gaps[0]
    leads = [f" {_lead(dimension, top, view, unit)}." for view in views if getattr(top, view)]
    return f"No. The writers' {same}.{''.join(leads[:1])}"


def _overtaking(dimension: str | None, gap: Gap) -> str:
    when = " and ".join(_WHEN[view] for view in gap.reversed_in)
    return f"{when.capitalize()}, {gap.behind} overtakes {gap.ahead}{on(dimension)}"


def _lead(dimension: str | None, gap: Gap, view: View, unit: Unit) -> str:
    before, after = unit.estimate(gap.as_judged.estimate), _estimate(getattr(gap, view), unit)
    return f"The lead of {gap.ahead} over {gap.behind}{on(dimension)} is {before} as judged and {after} {_WHEN[view]}"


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
    changed = sorted((g for g in ranking.gaps if _outcome(g)), key=lambda gap: (not gap.beyond_noise, not gap.lost_in))
    noise = (
        "Reversed: the new order is significant, and so is the change in the gap. Lead lost: a significant lead "
        "shrinks significantly, to one that is not. Unclear: the two change places, within noise."
    )
    aside = "Set aside: the writer's own family, unless its effect is negligible, and judges of unknown lineage."
    return [
        Figure(f"The ranking in each view{where}", Forest(marks, measure, reference=None, digits=unit.digits), note),
        *fold_if_long(
            [
                *tabulate(
                    f"The writers' standings{where}",
                    standings,
                    "Ranks are as judged, with the effect removed, and by outsiders.",
                ),
                *_gaps(f"Pairs whose result changes{where}", changed, unit, noise),
            ]
        ),
        *fold("Gaps between neighbours", _gaps(f"Gaps{where}", [g for g in ranking.gaps if not _outcome(g)], unit)),
        *fold("Which judges to rely on for which writers", tabulate(f"Judges to rely on{where}", trust, aside)),
    ]


def _gaps(title: str, gaps: Sequence[Gap], unit: Unit, note: str = "") -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {
            "Ahead": gap.ahead,
            "Behind": gap.behind,
            **{name: _estimate(getattr(gap, view), unit) for view, name in _VIEWS.items()},
            "Change": _outcome(gap),
        }
        for gap in gaps
    ]
    return tabulate(title, rows, note)


def _outcome(gap: Gap) -> str | None:
    return "reversed" if gap.beyond_noise else "lead lost" if gap.lost_in else "unclear" if gap.reversed_in else None


def _estimate(value: Stated | None, unit: Unit) -> Cell:
    return unit.estimate(value.estimate, value.ci, sign=not isinstance(value, Place)) if value else None
