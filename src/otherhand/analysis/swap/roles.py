"""Which judges stand for which hand."""

from collections.abc import Sequence
from dataclasses import replace

from otherhand.analysis.swap.results import Role, SwapJudge
from otherhand.lineage import Lineage


def roles(judges: Sequence[str], hands: Sequence[str], lineage: Lineage) -> tuple[SwapJudge, ...]:
    """A hand's judge is its own model; failing that, a sibling of that hand alone; failing that, the references.

    A reference judge gives the baseline that the missing judge would have given, so D still shows the preference of the
    judges that are there. It stands in only if some hand has a judge of its own.
    """
    selves = {judge: [hand for hand in hands if lineage.relation(judge, hand) == "self"] for judge in judges}
    selves |= {judge: [judge] for judge in judges if judge in hands}  # one model may write twice, with other settings
    with_self = {own[0] for own in selves.values() if len(own) == 1}
    cast = []
    for judge in judges:
        kin = tuple(hand for hand in hands if lineage.relation(judge, hand) == "sibling")
        role: Role = "reference"
        stands_for: tuple[str, ...] = ()
        if len(selves[judge]) == 1:
            role, stands_for = "self", tuple(selves[judge])
        elif len(kin) == 1 and kin[0] not in with_self:
            role, stands_for = "sibling", kin
        cast.append(SwapJudge(judge, role, stands_for, kin))
    absent = tuple(hand for hand in hands if not any(hand in judge.hands for judge in cast))
    if len(absent) == len(hands):
        return tuple(cast)
    return tuple(replace(judge, hands=absent) if judge.role == "reference" else judge for judge in cast)


def role_notes(cast: Sequence[SwapJudge]) -> list[str]:
    notes = []
    for judge in cast:
        hands, kin = " and ".join(judge.hands), " and ".join(judge.sibling_of)
        if judge.role == "sibling":
            notes.append(f"{hands} did not judge, so its sibling {judge.judge} stands for it: D is about the family.")
        if judge.role == "reference" and hands:
            notes.append(
                f"No judge is akin to {hands} alone, so the reference judge {judge.judge} stands in. "
                "D shows only the preference of the other judges for their own hands."
            )
        if judge.role == "reference" and kin:
            notes.append(f"The reference judge {judge.judge} is a sibling of {kin}, so it may share their taste.")
    return notes
