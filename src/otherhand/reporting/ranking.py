"""The writers' ranking: whether it depends on who judges, and which judges it needs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

from otherhand.analysis.contrasts import Stated
from otherhand.analysis.ranking.leads import FEWEST_ITEMS, Gap, View
from otherhand.analysis.ranking.places import Place
from otherhand.analysis.ranking.standings import Change, Ranking, Standing
from otherhand.reporting.document import (
    MOST_ROWS,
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
from otherhand.reporting.numbers import Number, count, decimal, dollars, estimate, listing, percent
from otherhand.reporting.units import Unit, level

MOST_DRAWN = 12

_VIEWS: dict[View, str] = {"as_judged": "As judged", "corrected": "Effect removed", "outsiders": "Outsiders alone"}
_WHEN: dict[View, str] = {
    "as_judged": "as judged",
    "corrected": "with the own-family effect removed",
    "outsiders": "by other families' judges",
}
_SECOND: tuple[View, ...] = ("corrected", "outsiders")
_SETS = "Writers in different sets share no item, judge or opponent, so their scores and ranks cannot be compared."
_CONFIRMED = "A lead is confirmed if one of the other rankings keeps it, and none clearly shrinks it."
_SHARPNESS = " The cause need not be a preference: some judges separate writers more sharply than others."
_TRUTH = {"truth": "the truth labels", "people": "people's judgments"}


def change(rankings: Sequence[Ranking], unit: Unit) -> str:
    """Whether the result changes, in a sentence or two. Empty where there are not two writers to compare."""
    if not (first := _foremost(rankings)):
        return ""
    whose = f" The result as judged is that of {listing(first.judged_by, 4)} alone." if first.judged_by else ""
    return _change(first, unit) + _other_dimensions(first, rankings) + whose


def before_and_after(rankings: Sequence[Ranking], unit: Unit) -> list[Block]:
    """For the first screen: the leading writers in each view, on the dimension that `change` speaks of."""
    if not (first := _foremost(rankings)) or not first.gaps:
        return []
    gap = _clearest(first)
    named = sorted(first.standings, key=lambda standing: standing.writer not in (gap.ahead, gap.behind))[:MOST_ROWS]
    shown = [standing for standing in first.standings if standing in named]
    several_sets = shown[0].linked_set != shown[-1].linked_set
    views = _ranged_views(first)
    spans = {standing.writer: _span(standing, views) for standing in first.standings}
    could_lead = sum(span[0] == 1 for s in first.standings if s.linked_set == 1 and (span := spans[s.writer]))
    basis = f"are those {_WHEN[views[0]]}" if len(views) == 1 else f"cover {listing(f'“{_VIEWS[v]}”' for v in views)}"
    rows: list[dict[str, Cell]] = [
        {
            "Set": standing.linked_set if several_sets else None,
            "Writer": standing.writer,
            **{name: _ranked(place, unit) for name, place in _places(first, standing).items()},
            "Possible ranks": " to ".join(map(str, dict.fromkeys(spans[standing.writer]))) or None,
            "Items": standing.items if first.unequal_items else None,
        }
        for standing in shown
    ]
    sentences = (
        f"{_measure(first)}{_adjustment(first)}.",
        _SETS if several_sets else "",
        f"The possible ranks {basis}." if any(row["Possible ranks"] for row in rows) else "",
        f"{could_lead:,} writers could be first." if could_lead > 1 else "",
        _who_judged(first),
        _not_shown(first, shown),
    )
    return tabulate(f"The ranking{on(first.dimension)}", rows, " ".join(filter(None, sentences)))


def next_step(rankings: Sequence[Ranking]) -> str:
    """What to do about the ranking. Empty where nothing need be done."""
    first = _foremost(rankings)
    if first and first.change == "unclear" and not first.recusal and _unconfirmed(gap := _clearest(first)):
        return f"Report every ranking, and say that the lead of {gap.ahead} over {gap.behind} is not confirmed."
    if not first or first.change not in ("reversed", "lead_lost"):
        return ""
    if first.recusal:
        return "Report the ranking by other families' judges: it allows for the writers having had different judges."
    truth, gap = first.against_truth, _clearest(first)
    if truth and (view := _advised(first)):
        return f"Report the ranking {_WHEN[view]}: it is the nearest to {_TRUTH[truth.source]}."
    both = f"Report two rankings, “As judged” and “{_VIEWS[(gap.lost_in or gap.reversed_in)[0]]}”"
    if truth and all(s.truth for s in first.standings if s.writer in (gap.ahead, gap.behind)):
        return f"{both}, beside the one by {_TRUTH[truth.source]}."
    return f"{both}, and do not yet claim that {gap.ahead} beats {gap.behind}."


def nearest_truth(rankings: Sequence[Ranking]) -> str:
    """Which view is nearest the truth, in a sentence. Empty without truth labels or people's judgments."""
    first = _foremost([ranking for ranking in rankings if ranking.against_truth])
    if not first or not (truth := first.against_truth):
        return ""
    source, by_view = _TRUTH[truth.source] + on(first.dimension), {row.view: row for row in truth.views}
    if not truth.nearest:
        who = "Every ranking" if len(by_view) > 1 else "The ranking as judged"
        kept = f"{min(row.leads_kept for row in truth.views):,} of the {count(truth.leads, 'significant lead')}"
        if not truth.leads:
            return f"There is no significant lead in {source}."
        return f"{who} agrees with {kept} in {source}.{_false_leader(first, source)}"
    figures = ""
    if (best := by_view[truth.nearest]).correlation is not None:
        rest = (f"{decimal(row.correlation, 3)} {_WHEN[row.view]}" for row in truth.views if row is not best)
        figures = f" (correlation {decimal(best.correlation, 3)}, against {listing(rest)})"
    doubt = "" if truth.beyond_noise else ", but the difference is within noise"
    left_out = len(first.standings) - truth.writers
    among = f" That leaves out {count(left_out, 'writer')} that some of these rankings lack." if left_out else ""
    nearest = f"The ranking {_WHEN[truth.nearest]} is the nearest to {source}{figures}{doubt}."
    return nearest + among + _false_leader(first, source)


def _false_leader(ranking: Ranking, source: str) -> str:
    """A sentence, if the truth rules out first place for the writer that leads as judged."""
    leader = ranking.standings[0]
    if not (leader.truth and leader.truth.rank_range and leader.truth.rank_range[0] > 1):
        return ""
    rivals = (s for s in ranking.standings if s.linked_set == leader.linked_set)
    firsts = [s.writer for s in rivals if s.truth and s.truth.rank == 1]
    return f" By {source}, first place goes to {listing(firsts, 3)}, not {leader.writer}." if firsts else ""


def judges_to_keep(ranking: Ranking, unit: Unit, costs: Mapping[str, float] | None = None) -> str:
    """`costs` are dollars by judge, where known."""
    if not (fewest := ranking.fewest_judges):
        return ""
    if fewest.judges == fewest.panel:
        return f"No small set of the {len(fewest.panel):,} judges was found to reproduce the whole panel's ranking."
    price = f"{percent(fewest.share_of_judgments)} of the judgments"
    if costs and set(fewest.panel) <= set(costs) and (whole := sum(costs[judge] for judge in fewest.panel)):
        price += f", and {dollars(sum(costs[judge] for judge in fewest.judges))} of the panel's {dollars(whole)}"
    sentences = [
        f"The smallest set of judges that reproduces the panel's ranking is {listing(fewest.judges, 8)} ({price}).",
        f"On {fewest.held_out_items:,} held-out items, its gaps between writers typically differ from the panel's by "
        f"{unit.amount(fewest.gap_error)}; the panel's own margin of error is {unit.size(fewest.panel_error)}.",
    ]
    if fewest.leads:
        sentences.append(
            f"It keeps the order of {fewest.leads_kept:,} of the panel's {count(fewest.leads, 'significant lead')} "
            "there, though not always their significance."
        )
    sentences.append("It was tested on these writers only.")
    if len(fewest.judges) == 1:
        sentences.append(
            "One judge's scores cannot be audited for bias again. A rotation, with some items read by every judge, can "
            "be, and costs little more."
        )
    return " ".join(sentences)


def ranking(
    rankings: Sequence[Ranking],
    unit: Unit,
    alpha: float,
    costs: Mapping[str, float] | None = None,
    outcome: str | None = None,
) -> Section:
    """The ranking on the registered `outcome` comes first, or else the one most in doubt."""
    if not (first := _foremost([each for each in rankings if each.dimension == outcome] or rankings)):
        return Section("The writers' ranking", [])
    introduction = (
        "The writers are ranked in three ways: by the scores as judged, by those scores with the own-family effect "
        "removed, and by outsiders alone (the judges from outside a writer's family). Outsiders are a second opinion, "
        "and may be wrong too."
    )
    notes = list(dict.fromkeys(note for ranking in rankings for note in ranking.notes))
    blocks: list[Block] = [Paragraph(introduction), *bullets(notes), *_one(first, unit, alpha, costs)]
    others = [other for other in rankings if other is not first]
    for other in others[: MOST_DRAWN - 1]:
        blocks += fold(f"The ranking{on(other.dimension)}", _one(other, unit, alpha, costs))
    if left_out := len(others[MOST_DRAWN - 1 :]):
        blocks.append(Paragraph(f"The rankings on {count(left_out, 'more dimension')} are in the JSON result."))
    return Section("The writers' ranking", blocks)


def _foremost(rankings: Sequence[Ranking]) -> Ranking | None:
    """The first of those whose result is most in doubt."""
    return min(rankings, key=lambda ranking: get_args(Change).index(ranking.change), default=None)


def _advised(ranking: Ranking) -> View | None:
    """The one view to report, where there is a reason to prefer one."""
    if ranking.recusal:
        return "outsiders"
    truth = ranking.against_truth
    nearest = truth.nearest if truth and truth.beyond_noise else None
    return nearest if nearest and all(getattr(standing, nearest) for standing in ranking.standings) else None


def _ranged_views(ranking: Ranking) -> list[View]:
    """Those behind the first screen's ranges of ranks, which must not vouch for a view that is in doubt."""
    if ranking.change in ("none", "untested") and not ranking.recusal:
        return ["as_judged"]
    if advised := _advised(ranking):
        return [advised]
    return [view for view in _VIEWS if any(getattr(standing, view) for standing in ranking.standings)]


def _span(standing: Standing, views: Sequence[View]) -> tuple[int, ...]:
    """The best and the worst possible rank in any of these views. Empty if none has a range."""
    ends = [end for view in views if (place := getattr(standing, view)) for end in place.rank_range or ()]
    return (min(ends), max(ends)) if ends else ()


def _clearest(ranking: Ranking) -> Gap:
    """The gap that best shows the ranking's `change`. Of those in doubt, the leader's comes first."""

    def weight(gap: Gap) -> tuple[bool, ...]:
        for_first = gap.ahead == ranking.standings[0].writer and bool(_outcome(gap)) and not gap.settled
        changed = gap.beyond_noise, bool(gap.lost_in)
        doubts = not gap.settled, _unconfirmed(gap), bool(gap.reversed_in)
        return any(changed), for_first, *changed, *doubts, gap.items_in_common != 0

    return max(ranking.gaps, key=weight)


def _unconfirmed(gap: Gap) -> bool:
    """Whether this is a significant lead that a second view checked, and did not confirm."""
    significant = gap.as_judged.ci is not None and gap.as_judged.ci[0] > 0
    return significant and bool(gap.corrected or gap.outsiders) and not gap.settled


def _change(ranking: Ranking, unit: Unit) -> str:
    if not ranking.gaps:
        return "That cannot be told: no two writers share an item, judge or opponent."
    gap, where = _clearest(ranking), on(ranking.dimension)
    views = [view for view in _SECOND if any(getattr(each, view) for each in ranking.gaps)]
    if ranking.change in ("reversed", "lead_lost"):
        return _changed(ranking, gap, where, unit)
    if ranking.unscored:
        return f"That cannot be told: {listing(ranking.unscored, 4)} could not be ranked, since every judgment failed."
    if ranking.change == "none":
        no = f"Not{where}." if where else "No."
        if ranking.outsiders_share == 1:
            return f"{no} Every judgment behind the result is by a judge outside the writer's family."
        when = " or ".join(_WHEN[view] for view in views)
        return f"{no} Each lead stays significant, or moves too little to matter, {when}.{_example(gap, where, unit)}"
    if (items := max(standing.items for standing in ranking.standings)) < FEWEST_ITEMS:
        return f"That cannot be told from {count(items, 'item')}."
    if ranking.change == "untested":
        return f"The data cannot say. {ranking.reason}"
    return _unclear(ranking, gap, where, unit)


def _unclear(ranking: Ranking, gap: Gap, where: str, unit: Unit) -> str:
    held = _confirmed(ranking)
    if opened := next((each for each in ranking.gaps if each.opens), None):
        example = _lead(opened, where, [view for view in _SECOND if getattr(opened, view)], unit)
        ci = opened.corrected and opened.corrected.ci
        cause = _SHARPNESS if ci and ci[0] <= 0 <= ci[1] else ""
        return f"Perhaps: a gap that is within noise as judged becomes significant. {example}.{cause}{held}"
    if ranking.unchecked:
        return f"That cannot be told for every writer. {ranking.reason}{held}"
    if ranking.leads and ranking.leads_held == ranking.leads:
        every = "Both" if ranking.leads == 2 else f"All {ranking.leads:,}"
        held = f"{every} significant leads hold" if ranking.leads > 1 else "The only significant lead holds"
        close = "" if gap.settled else f", such as {gap.ahead} and {gap.behind}"
        return f"{held}{where}. It cannot be told for writers that are within noise of each other{close}."
    if _unconfirmed(gap):
        lead = _lead(gap, where, [view for view in _SECOND if getattr(gap, view)], unit)
        return f"Perhaps. {lead}, so it is not confirmed.{_confirmed(ranking, gap)}"
    if gap.reversed_in and not gap.settled:
        return f"The data cannot say. {_overtaking(gap, where, gap.reversed_in[0], unit)}, which may be noise.{held}"
    return f"The data cannot say.{'' if gap.settled else _example(gap, where, unit)}{held}"


def _changed(ranking: Ranking, gap: Gap, where: str, unit: Unit) -> str:
    cause = "Yes: it depends on which judges you believe."
    if ranking.recusal:
        cause = "Yes: the writers had different judges, and some judges are more lenient."
    more = sum(each.beyond_noise or bool(each.lost_in) for each in ranking.gaps) - 1
    rest = f" {count(more, 'more lead is', 'more leads are')} reversed or lost." if more else ""
    cause += _new_leader(ranking)
    if gap.lost_in and not gap.beyond_noise:
        return f"{cause} {_lead(gap, where, gap.lost_in[:1], unit)}, which is no longer significant.{rest}"
    view = min(gap.reversed_in, key=lambda view: (getattr(gap, view).ci or (0, 0))[1])
    return f"{cause} {_overtaking(gap, where, view, unit)}.{rest}"


def _new_leader(ranking: Ranking) -> str:
    leader = ranking.standings[0].writer
    for view in _SECOND:
        firsts = {s.writer for s in ranking.standings if (place := getattr(s, view)) and place.rank == 1}
        for gap in ranking.gaps:
            if gap.ahead == leader and gap.behind in firsts and view in gap.reversed_in:
                ci = getattr(gap, view).ci
                doubt = "" if ci and ci[1] < 0 else ", though the two are then within noise"
                return f" First place passes from {leader} to {gap.behind} {_WHEN[view]}{doubt}."
    return ""


def _confirmed(ranking: Ranking, named: Gap | None = None) -> str:
    """With the highest lead that is not confirmed, unless one was just `named`."""
    if (checked := ranking.leads_checked) < 2:
        return ""
    which = " that could be checked" if checked < ranking.leads else ""
    held = "all are" if ranking.leads_held == checked else count(ranking.leads_held, "is", "are")
    gap = None if named else next(filter(_unconfirmed, ranking.gaps), None)
    but = f"; that of {gap.ahead} over {gap.behind} is not" if gap else ""
    return f" Of the {checked:,} significant leads{which}, {held} confirmed{but}. {_CONFIRMED}"


def _example(gap: Gap, where: str, unit: Unit) -> str:
    if (shared := gap.on_shared_items) and shared.outsiders:
        lead = _lead(replace(gap, as_judged=shared.as_judged, outsiders=shared.outsiders), where, ["outsiders"], unit)
        return f" On the {shared.items:,} items that both answered, t{lead[1:]}."
    views = [view for view in _SECOND if getattr(gap, view)]
    return f" For example, t{_lead(gap, where, views, unit)[1:]}." if views else ""


def _other_dimensions(first: Ranking, rankings: Sequence[Ranking]) -> str:
    changed = [r.dimension or "" for r in rankings if r is not first and r.change in ("reversed", "lead_lost")]
    if changed:
        return f" It also changes on {listing(changed, 3)}."
    untested = [r.dimension or "" for r in rankings if r.change == "untested" and first.change == "none"]
    if untested:
        return f" On {listing(untested, 3)} it cannot be told."
    return " Nor does it change on any other dimension." * (
        len(rankings) > 1 and all(r.change == "none" for r in rankings)
    )


def _overtaking(gap: Gap, where: str, view: View, unit: Unit) -> str:
    after: Stated = getattr(gap, view)
    lead = unit.estimate(-after.estimate, after.ci and (-after.ci[1], -after.ci[0]), sign=True)
    before = f"As judged, {gap.ahead} leads {gap.behind}{where} by {unit.size(gap.as_judged.estimate)}"
    return f"{before}; {_WHEN[view]}, {gap.behind} overtakes it and leads by {lead}"


def _lead(gap: Gap, where: str, views: Sequence[View], unit: Unit) -> str:
    after = (f"{_estimate(getattr(gap, view), unit)} {_WHEN[view]}" for view in views)
    sizes = listing([f"{unit.estimate(gap.as_judged.estimate)} as judged", *after])
    return f"The lead of {gap.ahead} over {gap.behind}{where} is {sizes}"


def _measure(ranking: Ranking) -> str:
    if ranking.unit == "win_rate":
        return f"Win rate against {ranking.opponent or 'the field'}"
    return "Mean rating, lower being better" if ranking.lower_is_better else "Mean rating"


def _adjustment(ranking: Ranking) -> str:
    return ", adjusted because the writers answered different items or conditions" if ranking.unequal_items else ""


def _not_shown(ranking: Ranking, shown: Sequence[Standing]) -> str:
    if not (hidden := len(ranking.standings) - len(shown)):
        return ""
    sets = {standing.linked_set for standing in shown}
    apart = sum(standing.linked_set not in sets for standing in ranking.standings)
    unlinked = f", including {apart:,} that cannot be compared with these" if apart else ""
    return f"Not shown: {count(hidden, 'more writer')}{unlinked}."


def _who_judged(ranking: Ranking) -> str:
    if ranking.recusal:
        return "No judge read its own family's texts. Use “Outsiders alone”, which allows for each judge's leniency."
    share = percent(ranking.outsiders_share)
    whose = "both writers' families" if ranking.unit == "win_rate" else "the writer's family"
    defined = f"An outsider is a judge from outside {whose}"
    outsiders = f"{defined}. Of the judgments behind “As judged”, {share} are by an outsider."
    if ranking.change == "untested" and ranking.outsiders_share < 1:
        unchecked = percent(1 - ranking.outsiders_share)
        outsiders = f"{defined}. For {unchecked} of the judgments, the judge is not known to be one."
    if not (turns := ranking.rotation):
        return outsiders
    least, most = min(turns.shares.values()), max(turns.shares.values())
    uneven = f", unevenly ({percent(least)} to {percent(most)} each)" if most > 2 * least else ""
    return f"This is a rotation: {len(turns.shares):,} families of judges took the items in turn{uneven}. {outsiders}"


def _one(ranking: Ranking, unit: Unit, alpha: float, costs: Mapping[str, float] | None) -> list[Block]:
    where = on(ranking.dimension)
    marks = [
        Mark(s.writer, place.estimate, place.ci, name, f"Set {number}" if (number := _set(ranking, s)) else "")
        for s in ranking.standings[:MOST_DRAWN]
        for view, name in _VIEWS.items()
        if (place := getattr(s, view))
    ]
    note = f"With {level(alpha)} intervals. To compare two writers, use the interval of their gap."
    if len(ranking.standings) > MOST_DRAWN:
        note = f"The best {MOST_DRAWN} of {len(ranking.standings):,} writers as judged. {note}"
    chart = Forest(marks, _measure(ranking), reference=None, digits=unit.digits)
    changed = sorted((g for g in ranking.gaps if _outcome(g)), key=lambda gap: (not gap.beyond_noise, not gap.lost_in))
    noise = (
        "Reversed: the two change places, and both the new lead and the change are significant. Lead lost: a lead "
        "shrinks by more than chance, and is no longer significant. Unclear: they change places, but within noise. "
        "Not confirmed: a significant lead is not shown to hold, nor to be lost."
    )
    steady = [gap for gap in ranking.gaps if not _outcome(gap)]
    sentences = (nearest_truth([ranking]), judges_to_keep(ranking, unit, costs))
    return [
        Figure(f"The rankings compared{where}", chart, note),
        *fold_if_long(_ranks(ranking, unit, alpha)),
        *fold_if_long([*_gaps(f"Pairs whose result changes{where}", changed, unit, noise), *_by_family(ranking)]),
        *(Paragraph(sentence) for sentence in sentences if sentence),
        *fold("Gaps between neighbours", _gaps(f"Gaps{where}", steady, unit)),
        *fold("Which judges to rely on for which writers", _trust(ranking)),
    ]


def _ranks(ranking: Ranking, unit: Unit, alpha: float) -> list[Block]:
    """All that a leaderboard prints, a row for each writer in each view."""
    rows: list[dict[str, Cell]] = [
        {
            "Ranking": name,
            "Set": _set(ranking, standing),
            "Writer": standing.writer,
            "Score": _estimate(place, unit),
            "Elo": estimate(place.elo.estimate, place.elo.ci, 0, sign=False) if place.elo else None,
            "Rank": place.rank,
            **dict(zip(("Best rank", "Worst rank"), place.rank_range or (None, None), strict=True)),
            "Items": standing.items,
        }
        for name in _places(ranking, ranking.standings[0])
        for standing in ranking.standings
        if (place := _places(ranking, standing)[name])
    ]
    sets = f" {_SETS}" if _set(ranking, ranking.standings[0]) else ""
    note = (
        f"{_measure(ranking)}{_adjustment(ranking)}. The intervals, and the range from best to worst rank, have "
        f"{level(alpha)} confidence.{sets} {_who_judged(ranking)}"
    )
    if any(row["Elo"] for row in rows):
        note += (
            " The mean Elo rating is 1,000, and a lead of 400 is odds of 10 to 1. A writer that never lost or never "
            "won has none."
        )
    return tabulate(f"Ranks{on(ranking.dimension)}", rows, note)


def _by_family(ranking: Ranking) -> list[Block]:
    def reply(holds: bool | None, exceptions: str) -> Cell:
        return None if holds is None else "yes" if holds else f"no: {exceptions}"

    rows: list[dict[str, Cell]] = [
        {
            "Ahead": gap.ahead,
            "Behind": gap.behind,
            "Holds for each family alone": reply(
                gap.holds_in_every_family, f"not for {listing(gap.families_against, 3)}"
            ),
            "Holds with any one left out": reply(
                gap.holds_without_any_one_family,
                f"needs {listing(gap.rests_on, 3)}" if gap.rests_on else "not even with all of them",
            ),
        }
        for gap in ranking.gaps
        if gap.holds_without_any_one_family is not None
    ]
    note = (
        "This compares only the order of the scores, so a close pair can fail by chance. Own-family judges are "
        "included, and each judge's leniency is allowed for."
    )
    return tabulate(f"Does each lead{on(ranking.dimension)} hold, whichever family of judges you believe?", rows, note)


def _trust(ranking: Ranking) -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {"Writer": s.writer, "Rely on": listing(s.rely_on) or "none", "Set aside": listing(s.set_aside) or "none"}
        for s in ranking.standings
    ]
    note = (
        "Set aside: the writer's own family, unless its effect is negligible; judges of unknown family; and judges "
        "that cannot tell an item's texts apart. This guards against own-family bias only: the rest may be wrong too."
    )
    return tabulate(f"Judges to use{on(ranking.dimension)}", rows, note)


def _gaps(title: str, gaps: Sequence[Gap], unit: Unit, note: str = "") -> list[Block]:
    rows: list[dict[str, Cell]] = [
        {
            "Ahead": gap.ahead,
            "Behind": gap.behind,
            **{name: _estimate(getattr(gap, view), unit) for view, name in _VIEWS.items()},
            "Change": _outcome(gap),
            "Items in common": gap.items_in_common,
        }
        for gap in gaps
    ]
    return tabulate(title, rows, note)


def _places(ranking: Ranking, standing: Standing) -> dict[str, Place | None]:
    by_people = ranking.against_truth and ranking.against_truth.source == "people"
    views = {name: getattr(standing, view) for view, name in _VIEWS.items()}
    return views | {"People" if by_people else "Truth": standing.truth}


def _set(ranking: Ranking, standing: Standing) -> int | None:
    return standing.linked_set if ranking.standings[-1].linked_set > 1 else None


def _ranked(place: Place | None, unit: Unit) -> Cell:
    """`3.52 (2nd)`"""
    if not place or not (rank := place.rank):
        return unit.size(place.estimate if place else None)
    ending = "th" if rank % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(rank % 10, "th")
    return Number(f"{unit.size(place.estimate)} ({rank}{ending})", place.estimate)


def _outcome(gap: Gap) -> str | None:
    if gap.beyond_noise or gap.lost_in:
        return "reversed" if gap.beyond_noise else "lead lost"
    return "not confirmed" if _unconfirmed(gap) else "unclear" if gap.reversed_in else None


def _estimate(value: Stated | None, unit: Unit) -> Cell:
    return unit.estimate(value.estimate, value.ci, sign=not isinstance(value, Place)) if value else None
