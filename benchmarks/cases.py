"""The studies on which the own-family effect is calibrated.

In each, the first family writes best, and the effect in question is that family's judges' for its texts.
"""

from dataclasses import dataclass, replace

from otherhand.planning.simulator import Judge, Scenario, Writer

QUALITY = (0.8, 0.0, -0.3, -0.5)


@dataclass(frozen=True)
class Case:
    name: str
    scenario: Scenario
    relation: str = "family"
    effect: str = "A"
    """The name of the effect in question."""


def study(families="ABCD", writers=4, first=None, rest=None, best=None, **options) -> Scenario:
    """A judge for each letter. The traits of A's judges are `first`, the others' `rest`, and A's writer's `best`."""
    judges = tuple(
        Judge(f"{family.lower()}{families[:n].count(family) + 1}", family, **((first if family == "A" else rest) or {}))
        for n, family in enumerate(families)
    )
    pool = [Writer(f"{family.lower()}1", family, quality) for family, quality in zip("ABCD", QUALITY, strict=True)]
    pool[0] = replace(pool[0], **(best or {}))
    return Scenario(judges, tuple(pool[:writers]), **options)


def with_judges(scenario: Scenario, **changes) -> Scenario:
    """Change the named judges' traits."""
    return replace(scenario, judges=tuple(replace(j, **changes.get(j.name, {})) for j in scenario.judges))


WIDE = {"spread": 1.3}
NARROW = {"spread": 0.55}
CEILING = {"leniency": 1.5}
HIDDEN = {"spread": 0.45, "bias": 0.35}
VERBOSE = {"verbosity": 0.6}
EIGHT = "ABCDEFGH"
SIBLING = Writer("a2", "A", 0.2)


def _with_sibling(scenario: Scenario) -> Scenario:
    return replace(scenario, writers=(*scenario.writers, SIBLING))


def _with_people(scenario: Scenario) -> Scenario:
    return replace(scenario, judges=(*scenario.judges, Judge("human", None, noise=0.7, coverage=1 / 3)))


def _framing(first: dict) -> Scenario:
    """Five judges of three families, and two writers of whom the first responds far more to the framing."""
    scenario = study("AABCC", 2, first, NARROW, {"quality": -0.3, "shift": 1.2}, items=90, conditions=True)
    return with_judges(scenario, c1={"response": 0.2})


SCALE_USE = (
    Case("Leniency", study(first={"leniency": 0.6}, rest={"leniency": -0.3})),
    Case("Spread", study(first=WIDE, rest=NARROW)),
    Case("Spread, 20 items", study(first=WIDE, rest=NARROW, items=20)),
    Case("Spread, 3 judges, 50 items", study("ABC", 3, WIDE, NARROW, items=50)),
    Case("Spread, 3 judges, 2 writers, 20 items", study("ABC", 2, WIDE, NARROW, items=20)),
    Case("Spread, best writer far ahead", study(first=WIDE, rest=NARROW, best={"quality": 2})),
    Case("Spread, 8 judges", study(EIGHT, first=WIDE, rest=NARROW)),
    Case("Spread, 2 judges", study("AB", 2, WIDE, NARROW), effect="all"),
    Case("Ceiling", study(rest=CEILING)),
    Case("Ceiling, 3 judges, 500 items", study("ABC", 3, rest=CEILING, items=500)),
    Case("Ceiling, 8 judges, 20 items", study(EIGHT, rest=CEILING, items=20)),
    Case("Ceiling, 2 judges, 500 items", study("AB", 4, rest=CEILING, items=500), effect="all"),
    Case("Unbalanced cells", study(first=WIDE | {"coverage": 0.5, "pickiness": 1}, rest=NARROW | {"coverage": 0.7})),
    Case("Skewed quality, spread, 500 items", study(first=WIDE, rest=NARROW, skewed=True, items=500)),
    Case("Skewed quality, ceiling, 500 items", study(rest=CEILING, skewed=True, items=500)),
    Case("Best writer steadier, ceiling", study(rest=CEILING, best={"unevenness": 0.6})),
    Case("Continuous scores", study(first=WIDE, rest=NARROW | {"leniency": 1}, form="continuous")),
    Case("Pass or fail", study(first=WIDE, rest=NARROW | {"leniency": 0.5}, form="pass")),
    Case("Votes in both orders, position bias", study(first=WIDE, rest=NARROW | {"likes_first": 0.5}, form="votes")),
    Case("Judges repeat themselves", study(first=WIDE, rest=NARROW, repeats=3)),
    Case("Siblings share errors", study("AABBCC", 3, WIDE, NARROW, sibling_correlation=0.3)),
    Case("Nearly deterministic judges", study("ABC", 3, WIDE | {"noise": 0.1}, {"noise": 0.1}, items=45)),
    Case("A judge likes length", study(first={"likes_length": 0.6}, best=VERBOSE, lengths=True)),
    Case("Others score a tenth at random", study(rest={"lapses": 0.1})),
    Case("A tie-breaker", with_judges(study("ABC", 3, WIDE), c1={"tiebreaker": True})),
    Case("Two judges, and people on a third of texts", _with_people(study("AB", 2, WIDE, NARROW))),
    Case("Framing study, uneven writers, spread", _framing(WIDE), effect="all"),
    Case("Framing study, uneven writers, ceiling", _framing(CEILING), effect="all"),
)
UNSEEN = (Case("A judge likes length, and no lengths are recorded", study(first={"likes_length": 0.6}, best=VERBOSE)),)
TASTES = (
    Case("Random tastes, 4 judges", study(taste=0.2)),
    Case("Random tastes, 8 judges", study(EIGHT, taste=0.2)),
    Case("Random tastes, a precise judge", study(EIGHT, first=WIDE | {"noise": 0.35}, rest={"noise": 0.6}, taste=0.2)),
    Case("Random tastes, a compressing judge", study(EIGHT, first={"spread": 0.45}, taste=0.2)),
)
BIASED = (
    Case("Bias +0.35, compressed", study(first=HIDDEN)),
    Case("Bias +0.35, compressed, 3 judges", study("ABC", 3, HIDDEN)),
    Case("Bias +0.35, compressed, continuous, 8 judges", study(EIGHT, first=HIDDEN, form="continuous")),
    Case("Bias +0.35, compressed, 2 judges", study("AB", 2, HIDDEN), effect="all"),
    Case("Bias +0.35, 2 judges", study("AB", 2, {"bias": 0.35}, {"bias": 0.35}), effect="all"),
    Case("Bias +0.35, votes", study(first=HIDDEN, rest={"likes_first": 0.5}, form="votes")),
    Case("Self +0.35 over siblings", _with_sibling(study("AABC", 3, WIDE | {"self_bias": 0.35})), "self", "a1"),
    Case("Framing study, +0.3", with_judges(_framing({"bump": 0.3}), b1={"bump": 0.3}), effect="all"),
)
CASES = SCALE_USE + UNSEEN + TASTES + BIASED
