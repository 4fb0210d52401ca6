"""What `init --from` and `check` print."""

from collections.abc import Iterator

from otherhand.analysis.effects.adjusted import FEWEST_ITEMS
from otherhand.fidelity.check import Check
from otherhand.planning.second_opinion import EFFECT, POWER, Proposal
from otherhand.reporting.document import Block, Bullets, Facts, Lead, Notice
from otherhand.reporting.numbers import count, decimal, listing, percent


def check_blocks(result: Check) -> list[Block]:
    figures = Facts(
        [
            ("Length against the original", decimal(result.length_ratio)),
            ("Prose copied", percent(result.copied_share)),
            ("Words that changed hands", percent(result.changed_share)),
        ]
    )
    if result.passed:
        return [Lead("The rewrite passes. Its meaning was not checked."), figures]
    defects = Bullets([f"{defect.kind}: {defect.detail}" for defect in result.defects])
    return [Lead(f"The rewrite fails, with {count(len(result.defects), 'defect')}."), defects, figures]


def proposal(proposed: Proposal) -> list[Block]:
    keys = list(proposed.models)
    if proposed.design == "swap":
        design = (
            f"A hand swap: {listing(keys[:2])} reword the texts, and {listing(keys)} judge both versions. Unlike a "
            "second opinion, it does not need the judge to have read texts of its own family and of another."
        )
        aim = "for the effect that otherhand plan assumes"
    else:
        design = f"A second opinion: {listing(keys)} read what {listing(proposed.earlier_judges)} graded."
        if not proposed.reused:
            design += " The files hold each pair in one order only, so your judge is asked again, in both."
        aim = f"for a preference of {percent(EFFECT)} of the scale, if judges' scores correlate at 0.5"
    sample = f"{proposed.items:,} of {count(proposed.available, 'item')}."
    if proposed.needed:
        sample += f" About {proposed.needed:,} give {percent(POWER)} power {aim}."
    facts = [("Design", design), ("Sample", sample)]
    reused = f"{count(proposed.reused, 'judgment')}. Those of the sampled items are used."
    facts += [("Carried over", reused)] if proposed.reused else []
    facts += [("Scale", ", ".join(proposed.scale))] if proposed.scale else []
    return [Facts(facts), *map(Notice, _cautions(proposed))]


def _cautions(proposed: Proposal) -> Iterator[str]:
    if proposed.items < (proposed.needed or 0):
        yield (
            f"With under {FEWEST_ITEMS} items no preference can be expected to show. Gather more before you pay."
            if proposed.items < FEWEST_ITEMS
            else "With fewer items than that, only a larger preference is likely to be found."
        )
    if not proposed.has_rubric:
        yield "The files do not hold the grading prompt. Put yours in rubric.md, so that all judges are asked the same."
    if proposed.left_out:
        yield f"Left out, for lack of a text or of a dimension that all share: {count(proposed.left_out, 'judgment')}."
    for key, model_id in proposed.models.items():
        if not model_id:
            yield f"Give the id of {key} in study.toml: the files do not say how to call it."
