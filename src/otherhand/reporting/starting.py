"""What `init --from` prints."""

import textwrap
from collections.abc import Iterator

from otherhand.analysis.effects.adjusted import FEWEST_ITEMS
from otherhand.planning.second_opinion import DRAFT, EFFECT, POWER, RUBRIC, Proposal
from otherhand.reporting.document import Block, Bullets, Facts, Notice, Paragraph
from otherhand.reporting.numbers import count, listing, percent

_MOST_SHOWN = 6


def proposal(proposed: Proposal) -> list[Block]:
    keys = list(proposed.models)
    if proposed.design == "swap":
        design = (
            f"A swap: {listing(keys[:2])} reword the texts, and {listing(keys)} judge both versions. Unlike a "
            "second opinion, it does not need the judge to have read texts of its own family and of another."
        )
        aim = "for the effect assumed under [analysis.power]"
    else:
        design = f"A second opinion: {listing(keys)} read what {listing(proposed.earlier_judges)} graded."
        if not proposed.reused:
            design += " The files hold each pair in one order only, so your judge is asked again, in both."
        aim = f"if your judge's preference is {percent(EFFECT)} of the scale and judges' scores correlate at 0.5"
    sample = f"{proposed.items:,} of {count(proposed.available, 'item')}."
    if proposed.needed:
        sample += f" Roughly {proposed.needed:,} give {percent(POWER)} power {aim}; otherhand plan refines this."
    facts = [("Design", design), ("Sample", sample)]
    reused = f"{count(proposed.reused, 'judgment')}, of which those on the sampled items are used."
    facts += [("Carried over", reused)] if proposed.reused else []
    facts += [("Scale", ", ".join(proposed.scale))] if proposed.scale and not proposed.scale_is_guess else []
    if proposed.rotation_saves:
        saving = f"Set rotate = true in study.toml to make {percent(proposed.rotation_saves)} fewer calls."
        facts += [("Rotation", f"{saving} The judges then take the items in turn, and the intervals are wider.")]
    facts += [(name.capitalize(), label) for name, label in proposed.prompts.items()]
    blocks: list[Block] = [Facts(facts), *map(Notice, _cautions(proposed))]
    if proposed.cut:
        lead = f"{count(len(proposed.cut), 'sentence')} on how to reply had to be cut from the rubric, or shortened:"
        shown = [textwrap.shorten(sentence, 110, placeholder=" ...") for sentence in proposed.cut[:_MOST_SHOWN]]
        blocks += [Paragraph(lead), Bullets(shown)]
    if to_do := list(_to_do(proposed)):
        blocks += [Notice("The study will not run until you have done this:"), Bullets(to_do)]
    return blocks


def _cautions(proposed: Proposal) -> Iterator[str]:
    if proposed.items < (proposed.needed or 0):
        yield (
            f"With under {FEWEST_ITEMS} items no preference can be expected to show. Gather more before you pay."
            if proposed.items < FEWEST_ITEMS
            else "With so few items, only a larger preference is likely to be found."
        )
    if proposed.left_out:
        yield f"{count(proposed.left_out, 'judgment')} left out: no text, no rubric, or a dimension that others lack."
    if proposed.retired:
        yield (
            f"{proposed.retired} is retired or soon will be, so {next(iter(proposed.models))} of the same family "
            "takes its place. The result will be about that model."
        )


def _to_do(proposed: Proposal) -> Iterator[str]:
    if not proposed.has_rubric:
        yield f"Put your grading prompt in {DRAFT}, and save it as {RUBRIC}. The files do not hold all of it."
    if proposed.scale_is_guess:
        yield f"Set the scale in study.toml. The files do not state it; the scores suggest {', '.join(proposed.scale)}."
    for key, model_id in proposed.models.items():
        if not model_id:
            yield f"Give the id of {key} in study.toml. The files do not say how to call it."
