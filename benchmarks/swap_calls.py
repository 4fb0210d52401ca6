"""Rewriting and judging calls for 80% power: ours against a fixed sample, one whole-text retry and the sign test."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import ndtri

from benchmarks.swap_calibration import ALPHA, print_table
from otherhand.analysis.swap.class_model import Assumed, ClassModel
from otherhand.analysis.swap.looks import Looks
from otherhand.analysis.swap.verdict import own_preferences, run_test, run_to_stop
from otherhand.api.tools import power

RUNS = 4000
POOL = 1_000_000
RETRIES = 17 / 62
"""Second attempts for each item, on both sides: the fewest that the published study's 17 exclusions can have had."""

SETTINGS = [Assumed(0.2, 0.1), Assumed(0.2, 0.2), Assumed(0.3, 0.1), Assumed(0.1, 0.1)]
UNTUNED = [
    Assumed(0.15, 0.03),
    Assumed(0.5, 0.4),
    Assumed(0.3, 0.15, (0.2, 0.3, 0.5)),
    Assumed(0.25, 0.25, (0.1, 0.2, 0.4, 0.2, 0.1)),
]


@dataclass(frozen=True)
class Design:
    survival: float = 0.95
    test: str = "sign_flip"
    looks: Looks | None = None
    repeats: int = 1
    probabilities: bool = False
    """One call gives what the mean of many drawn answers would."""
    preference_sticks: bool = False
    """Whether asking again meets the same preference for a text, or a new draw of it."""
    noise_sticks: float = 0.0
    """The share of judgments that come out the same however often they are asked for."""

    def calls(self, items):
        return items * ((2 + RETRIES) / self.survival + 4 * self.repeats)

    def pool(self, assumed, rng):
        """Scores for many items, to draw studies from."""
        model = ClassModel.of(replace(assumed, effect=0))
        kinds = rng.choice(len(model.shares), POOL, p=model.shares)
        below = model.chances.cumsum(axis=-1)[kinds, ..., :-1]
        stuck, luck, favoured = rng.random((POOL, 2, 2)) < self.noise_sticks, rng.random((POOL, 2, 2)), rng.random(POOL)
        draws, total = 16 if self.probabilities else self.repeats, np.zeros((POOL, 2, 2))
        for _ in range(draws):
            scores = (np.where(stuck, luck, rng.random(luck.shape))[..., None] > below).sum(axis=-1)
            scores[:, 0, 0] += (favoured if self.preference_sticks else rng.random(POOL)) < assumed.effect
            total += scores.clip(max=len(assumed.base) - 1)
        return total / draws


BASELINE = Design(45 / 62, "sign")
TEN = Design(looks=Looks(10, until="test"))
STEPS = {
    "95% of items survive": replace(BASELINE, survival=0.95),
    "+ sign-flip test": Design(),
    "+ 5 looks": Design(looks=Looks(5, until="test")),
    "+ 10 looks": TEN,
    "+ 20 looks": Design(looks=Looks(20, until="test")),
    "10 looks, 2 repeats; every judgment is a new draw": replace(TEN, repeats=2),
    "10 looks, 2 repeats; only noise is a new draw": replace(TEN, repeats=2, preference_sticks=True),
    "10 looks, 2 repeats; a judge repeats itself": replace(TEN, repeats=2, preference_sticks=True, noise_sticks=1),
    "10 looks, label probabilities; half the noise is sampling": replace(
        TEN, probabilities=True, preference_sticks=True, noise_sticks=0.5
    ),
}


def simulate(design, contrasts, items, rng):
    """The share of studies that are significant, and the items that they judge on average."""
    sizes = design.looks.sizes(items) if design.looks else [items]
    studies = (np.split(rng.choice(contrasts, items), sizes[:-1]) for _ in range(RUNS))
    results = [run_test(study, design.test, ALPHA, design.looks) for study in studies]
    return np.mean([c.significant(ALPHA) for c in results]), np.mean([sizes[c.look - 1] for c in results])


@cache
def sized(design, assumed):
    """The most items and the expected items at 80% power, by rescaling simulated studies of nearly the right size."""
    if design.test == "sign":  # which needs no simulation
        return [power(1, assumed.effect, assumed.noise, assumed.base, "sign").items_needed] * 2
    rng = np.random.default_rng(0)
    contrasts = own_preferences(design.pool(assumed, rng)).sum(axis=1)
    aim = ndtri(1 - ALPHA) + ndtri(0.8)
    items, found = 1.25 * aim**2 * contrasts.var() / contrasts.mean() ** 2, []
    for _ in range(3):
        reached, judged = simulate(design, contrasts, round(items), rng)
        factor = (aim / (ndtri(1 - ALPHA) + ndtri(reached))) ** 2
        items = round(items) * factor
        found.append((items, judged * factor))
    return np.mean(found[1:], axis=0)


def _through_the_verdict(design, assumed, items):
    rng = np.random.default_rng(1)
    model = ClassModel.of(assumed)
    ends = [run_to_stop(model.draw(round(items), rng), design.test, ALPHA, design.looks) for _ in range(RUNS // 3)]
    significant, favours, judged = np.mean(
        [(d.tested.significant(ALPHA), d.verdict == "favours", n) for d, n in ends], axis=0
    )
    return significant, favours, design.calls(judged)


def _beside_the_baseline(assumed):
    """For the ten-look design, what the first table leaves out."""
    theirs, (most, judged) = sized(BASELINE, assumed)[0], sized(TEN, assumed)
    their_calls, null = BASELINE.calls(theirs), replace(assumed, effect=0)
    false, _, null_calls = _through_the_verdict(TEN, null, most)
    _, favours, verdict_calls = _through_the_verdict(Design(looks=Looks(10)), assumed, most)
    others = [_through_the_verdict(design, assumed, n)[1] for design, n in ((BASELINE, theirs), (TEN, most))]
    return [
        f"{100 * _through_the_verdict(BASELINE, null, theirs)[0]:.1f} / {100 * false:.1f}",
        f"{their_calls / null_calls:.2f}",
        f"{their_calls / TEN.calls(most):.2f}",
        f"{their_calls / verdict_calls:.2f}",
        " / ".join(f"{100 * share:.0f}" for share in (*others, favours)),
        f"{judged * (2 + RETRIES) / TEN.survival:.0f}",
    ]


def main():
    settings = SETTINGS + UNTUNED
    header = [
        "Effect, noise",
        *(f"{s.effect}, {s.noise}{'' if s.base == Assumed.base else f' {s.base}'}" for s in settings),
    ]
    baseline = [BASELINE.calls(sized(BASELINE, assumed)[1]) for assumed in settings]

    def steps():
        yield ["Baseline, calls", *(f"{calls:.0f}" for calls in baseline)]
        for name, design in STEPS.items():
            ours = (design.calls(sized(design, assumed)[1]) for assumed in settings)
            yield [name, *(f"{theirs / calls:.2f}" for theirs, calls in zip(baseline, ours, strict=True))]

    print("Baseline calls over our expected calls, where the effect is real. Each ratio is good to about 2%.\n")
    print_table(header, steps())
    names = [
        "False positives, %: baseline / ours",
        "Ratio where there is no effect",
        "Ratio if the study runs to its last look",
        'Ratio with until = "verdict"',
        'Verdict favours, %: baseline / until = "test" / until = "verdict"',
        "Meaning checks, one a rewrite (in no ratio)",
    ]
    print("The design with 10 looks and no repeats.\n")
    print_table(header, zip(names, *map(_beside_the_baseline, settings), strict=True))


if __name__ == "__main__":
    main()
