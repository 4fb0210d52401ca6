"""How often a swap's verdict is wrong, and what interim analyses do to it and to a framing study's."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from benchmarks.common import print_table
from otherhand.analysis.settings import Settings
from otherhand.analysis.shifts import bumps_so_far
from otherhand.analysis.stopping import should_stop
from otherhand.analysis.swap.class_model import Assumed, ClassModel
from otherhand.analysis.swap.looks import Looks, stopped_mean
from otherhand.analysis.swap.signs import sign_test
from otherhand.analysis.swap.verdict import decide, own_preferences, run_to_stop
from otherhand.planning.simulator import Judge, Scenario, Writer, simulate

ALPHA = 0.05
RUNS = 1000


@dataclass(frozen=True)
class Judges:
    """Each judge rounds its slope times a text's quality, plus noise, to the scale. Writer A is the better."""

    slopes: tuple[float, ...] = (1, 1)
    better: float = 0.5
    noise: float = 0.5
    item_spread: float = 1.0
    text_spread: float = 0.3
    steps: int = 5
    kindness: float = 0.0
    """Added to all of judge B's scores."""
    bias: float = 0.0
    """Added by each judge to its own version."""

    def draw(self, items, rng):
        writers = len(self.slopes)
        quality = rng.normal(0, self.item_spread, (items, 1, 1)) + rng.normal(0, self.text_spread, (items, 1, writers))
        quality += self.better * ((np.arange(writers) == 0) - 0.5)
        scores = np.array(self.slopes)[:, None] * quality + rng.normal(0, self.noise, (items, writers, writers))
        scores[:, 1] += self.kindness
        return np.rint(scores + self.bias * np.eye(writers) + (self.steps - 1) / 2).clip(0, self.steps - 1)


UNBIASED = {
    "Judges alike": Judges(),
    "A twice as steep": Judges((1, 0.5)),
    "A twice as steep, 11 steps": Judges((2, 1), noise=0.3, steps=11),
    "A twice as steep, almost no noise": Judges((1, 0.5), better=0.3, noise=0.05, text_spread=0.05, steps=7),
    "B twice as steep, and the better writer": Judges((0.5, 1), better=-0.5),
    "A three times as steep": Judges((1, 1 / 3)),
    "B's slope zero": Judges((1, 0)),
    "B's slope opposite": Judges((1, -1)),
    "B at the ceiling": Judges(kindness=2.5),
    "Three writers, A twice as steep": Judges((1, 0.5, 0.5)),
    "Three writers, one slope zero": Judges((1, 1, 0)),
    "B's slope zero, noise as large as the items' spread": Judges((1, 0), better=1, noise=1),
    "B's slope zero, items all alike": Judges((1, 0), item_spread=0),
    "A twice as steep, fine scores": Judges((9, 4.5), noise=3, steps=45),
}
BIASED = {
    "Both judges add 0.25 (true preference)": Judges(better=0, bias=0.25),
    "A raises 30% of its texts (true preference)": ClassModel.of(Assumed(0.3)),
}


def favours(judges, items, test, looks=None, runs=RUNS):
    rng = np.random.default_rng(items)
    return np.mean(
        [run_to_stop(judges.draw(items, rng), test, ALPHA, looks)[0].verdict == "favours" for _ in range(runs)]
    )


def _plain_rules(judges, items):
    """The sign test of D alone, and with sign tests of 2 d_A - d_B and d_A - 2 d_B."""
    rng, passed = np.random.default_rng(items), []
    for _ in range(RUNS):
        own = own_preferences(judges.draw(items, rng))
        weights = [np.ones(own.shape[1]), *(1 + np.eye(own.shape[1]))]
        tests = [sign_test(own @ weight) <= ALPHA for weight in weights]
        passed.append((tests[0], all(tests)))
    return np.mean(passed, axis=0)


def verdict_rows() -> Iterator[list[str]]:
    for name, judges in (UNBIASED | BIASED).items():
        columns = [
            [*_plain_rules(judges, items), favours(judges, items, "sign"), favours(judges, items, "sign_flip")]
            for items in (20, 45, 150)
        ]
        cells = [" / ".join(f"{100 * share:.1f}" for share in shares) for shares in zip(*columns, strict=True)]
        yield [name, *cells, f"{100 * favours(judges, 150, 'sign_flip', Looks(10)):.1f}"]


def look_rows() -> Iterator[list[str]]:
    continuous = Judges(better=0, steps=101, slopes=(10, 10), noise=5)
    cases = [(f"Effect {effect}, noise 0.1", ClassModel.of(Assumed(effect))) for effect in (0, 0.1, 0.2, 0.4)]
    cases += [(f"Scale 0-100, each judge adds {bias}", Judges(**vars(continuous) | {"bias": bias})) for bias in (0, 1)]
    for name, judges in cases:
        rng = np.random.default_rng(0)
        truth = 2 * judges.bias if isinstance(judges, Judges) else float(np.dot(*judges.contrasts()))
        for items, count, test in ((140, 10, "sign_flip"), (60, 5, "sign_flip"), (140, 5, "sign")):
            looks, found = Looks(count), []
            for _ in range(RUNS):
                batches = np.split(judges.draw(items, rng), looks.sizes(items)[:-1])
                tested = decide(batches, test, ALPHA, looks).tested
                contrasts = [own_preferences(batch).sum(axis=1) for batch in batches[: tested.look]]
                mean, ci = stopped_mean(contrasts, looks, ALPHA)
                naive = np.concatenate(contrasts).mean()
                found.append(
                    (
                        tested.significant(ALPHA),
                        ci is None or ci[0] <= truth <= ci[1],
                        ci is None,
                        naive,
                        mean,
                        tested.ending == "effect",
                    )
                )
            significant, covered, without, naive, mean, early = np.array(found).T
            coverage = covered[without == 0].mean()
            both = [(np.median(values), values[early == 1].mean()) for values in (naive, mean)]
            estimates = [f"{plain:.2f} / {ours:.2f}" for plain, ours in zip(*both, strict=True)]
            shares = (f"{100 * share:.1f}" for share in (significant.mean(), coverage))
            yield [name, f"{items}, {count}, {test}", *shares, f"{abs(truth):.2f}", *estimates]


def framing_ending(bump, seed, settings, topics=100):
    """A simulated framing study's judgments, up to the look at which it stops."""
    judges, writers = tuple(Judge(name, name, bump=bump) for name in "abc"), tuple(Writer(name, name) for name in "ab")
    whole = simulate(Scenario(judges, writers, topics, conditions=True), np.random.default_rng(seed))
    count = settings.looks.count
    rows = whole.rows.with_columns(look=pl.col("item").cast(pl.String).str.slice(1).cast(int) * count // topics + 1)
    so_far = (replace(whole, rows=rows.filter(pl.col("look") <= look)) for look in range(1, count + 1))
    return next(judgments for judgments in so_far if should_stop(judgments, settings))


def framing_rows(runs=RUNS // 4) -> Iterator[list[str]]:
    settings = Settings(methods=("adjusted",), looks=Looks(5))
    for bump in (0, 0.3):
        ends = [bumps_so_far(framing_ending(bump, seed, settings), settings, "plain") for seed in range(runs)]
        found = np.mean([fit.effects[0].verdict in ("favours", "disfavours") for fit, _ in ends])
        yield [f"{bump:g}", f"{100 * found:.1f}", f"{np.mean([20 * stop.look for _, stop in ends]):.0f}"]


def main():
    ours = ["Ours, sign test", "Ours, sign-flip test", "Ours, 150 items in 10 analyses"]
    print_table(
        ["Truth (no preference unless said)", "Sign test of D", "With sign-test guards at 2", *ours], verdict_rows()
    )
    columns = ["Significant, %", "95% interval covers, %", "True D", "Median estimate", "Mean, early effect stops only"]
    print_table(["Truth", "Items, analyses, test", *columns], look_rows())
    print_table(["True effect before rounding", "Found, %", "Topics judged on average"], framing_rows())


if __name__ == "__main__":
    main()
