"""A study run through faults, kills and a full disk, and checked against what the server answered and billed."""

import argparse
import csv
import random
import resource
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path

from benchmarks.common import print_table
from benchmarks.ratings import JUDGES, score, tray, tray_in, write_study
from otherhand.runner.journal import Journal
from tests.servers import Answer, Body, Dribble, Error, Reset, Server, Stall, serve
from tests.studies import command

FAULT_RATE = 0.1
CONCURRENCY = 32
PRICE = (3, 15)
CHEAP_REPLIES = (20, 1)
"""A price at which a small cap still allows many calls in flight, for a kill to catch."""
TOKEN_CAP = 4000
LONG = (300, TOKEN_CAP)
ABSURD = {
    "choices": [{"message": {"content": "1"}, "finish_reason": "stop"}],
    "usage": {"completion_tokens": 2**64 - 1},
}
MISBEHAVIOURS = {
    "Usage but no choices": Answer("1", usage=LONG, without=("choices",)),
    "Slower than the time-out": Answer("1", usage=LONG, delay=60),
    "Cut": Answer("1", "cut", usage=LONG),
    "Refused": Answer("1", "refused", usage=LONG),
    "Unreadable": Answer("Hard to say.", usage=LONG),
    "No usage, long thinking": Answer(f"<think>{'hm ' * 5000}</think>3", usage=LONG, without=("usage",)),
    "A byte at a time": Dribble(),
    "2^64 − 1 tokens": Body(ABSURD),
}
FAULTS = (
    *(Error(429), Error(529), Reset(), Stall(), Answer(""), Body('{"choices": [{"mess'), Body(ABSURD), Dribble()),
    *(MISBEHAVIOURS[name] for name in ("Usage but no choices", "Slower than the time-out", "Cut")),
)


def priced_study(directory: Path, url: str, calls: int, price: tuple[int, int] = PRICE) -> Path:
    study = write_study(directory, url, calls) / "study.toml"
    study.write_text(
        study.read_text().replace("family =", f"price = {list(price)}\nmax_tokens = {TOKEN_CAP}\nfamily =")
    )
    return directory


def bill(server: Server, price: tuple[int, int] = PRICE) -> float:
    return sum(price[0] * read + price[1] * written for read, written in server.bill) / 1e6


class Judges:
    """Notes which run each good reply went to, and kills the run when the next chosen number of them is reached."""

    def __init__(self, kill_points: list[int], seed: int) -> None:
        self.kill_points, self.random = sorted(kill_points), random.Random(seed)
        self.paid: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
        self.faults = 0
        self.runs: list[subprocess.Popen] = []
        self.killed = 0

    def __call__(self, judge: str, messages: list[dict]) -> object:
        shown = tray_in(messages[-1]["content"])
        if shown % 500 == 13:  # so that some judgments must end as missing
            return Answer("1", "cut") if judge == "ann" else Error(400)
        if self.random.random() < FAULT_RATE:
            self.faults += 1
            return self.random.choice(FAULTS)
        self.paid[judge, shown].append(len(self.runs))
        if self.kill_points and len(self.paid) >= self.kill_points[0] and self.killed < len(self.runs):
            self.kill_points.pop(0)
            self.runs[-1].kill()
            self.killed = len(self.runs)
        if shown % 20 == 7:
            return Answer(f"<think>{'hm ' * 5000}</think>{score(judge, shown)}", without=("usage",))
        return str(score(judge, shown))


@dataclass(frozen=True)
class Tally:
    planned: int
    faults: int
    kills: int
    stops_for_a_full_disk: int
    stops_at_the_cap: int
    runs_that_passed_their_cap: int
    scored_as_the_server_answered: int
    listed_as_missing: int
    absent_or_repeated: int
    invented: int
    answered_but_listed_as_missing: int
    paid_twice: int
    most_paid_twice_after_one_stop: int
    paid_twice_within_one_run: int


def survive(directory: Path, calls: int, kills: int, timeout: float, seed: int = 0) -> Tally:
    judges = Judges(random.Random(seed).sample(range(calls // 3, calls - 2 * CONCURRENCY), kills), seed)
    with serve(judges, latency=0.005) as server:
        run = command("run", priced_study(directory, server.url, calls, CHEAP_REPLIES), "--timeout", timeout)
        room = max(1_000_000, 2 * (directory / "texts.jsonl").stat().st_size)
        endings, cap, passed = [], 1 + calls / 400, 0
        while "finished" not in endings:
            endings.append(_run([*run, "--cap", str(cap)], judges, None if "disk full" in endings else room))
            passed += bill(server, CHEAP_REPLIES) > cap
            cap *= 2 if endings[-1] == "cap" else 1
    with (directory / "judgments.csv").open() as table:
        rows = [((row["judge"], tray(int(row["item"]), row["writer"])), row) for row in csv.DictReader(table)]
    times = Counter(call for call, _ in rows)
    planned = {(judge, shown) for judge in JUDGES for shown in range(calls // 2)}
    scored = [(call, float(row["score"])) for call, row in rows if row["score"]]
    right = sum(call in judges.paid and given == score(*call) for call, given in scored)
    lost_by_run = Counter(run for runs in judges.paid.values() for run in runs[:-1])
    return Tally(
        planned=len(planned),
        faults=judges.faults,
        kills=endings.count("killed"),
        stops_for_a_full_disk=endings.count("disk full"),
        stops_at_the_cap=endings.count("cap"),
        runs_that_passed_their_cap=passed,
        scored_as_the_server_answered=right,
        listed_as_missing=sum(bool(row["error"]) and not row["score"] for _, row in rows),
        absent_or_repeated=sum(times[call] != 1 for call in planned),
        invented=len(scored) - right + len(times.keys() - planned),
        answered_but_listed_as_missing=sum(call in judges.paid and not row["score"] for call, row in rows),
        paid_twice=lost_by_run.total(),
        most_paid_twice_after_one_stop=max(lost_by_run.values(), default=0),
        paid_twice_within_one_run=sum(len(runs) - len(set(runs)) for runs in judges.paid.values()),
    )


def _run(arguments: list[str], judges: Judges, room: int | None = None) -> str:
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if room:  # a limit on the size of a file makes writes fail as a full disk does
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (room, room))
    judges.runs.append(process)
    told = process.communicate()[1]
    if process.returncode == 3 and "disk is full" in told:
        return "disk full"
    if process.returncode == 3 and "--cap:" in told:
        return "cap"
    if process.returncode > 0:
        raise RuntimeError(told)
    return "killed" if process.returncode else "finished"


def misbehave(directory: Path, action: object, *options: object) -> tuple[int, int, float, float]:
    """A study of 800 calls, all of which go wrong in one way: its exit code, calls, bill and counted cost."""
    with serve(lambda model, messages: action) as server:
        run = command("run", priced_study(directory, server.url, 800), "--timeout", 2, *options)
        code = subprocess.run(run, capture_output=True, check=False).returncode
    with Journal(directory) as journal:
        return code, len(server.calls), bill(server), journal.known_cost()


def misbehaviours(scratch: Path) -> Iterator[list[object]]:
    for (name, action), option in product(MISBEHAVIOURS.items(), ("--cap=1", "--yes")):
        code, calls, billed, counted = misbehave(scratch / (name + option), action, option)
        yield [name, f"`{option}`", code, calls, f"{billed:.2f}", f"{counted:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=20_000)
    parser.add_argument("--kills", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Every reply", "Option", "Exit", "Calls", "Billed, $", "Counted, $"], misbehaviours(Path(scratch)))
        tally = asdict(survive(Path(scratch, "study"), options.calls, options.kills, timeout=2))
    print_table(["Calls and stops", "Count"], ([k.replace("_", " ").capitalize(), f"{n:,}"] for k, n in tally.items()))


if __name__ == "__main__":
    main()
