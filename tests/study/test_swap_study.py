"""Whole swaps against a loopback server."""

import csv
import itertools
import json
import random
import signal
import subprocess
import threading

import pytest

from otherhand.api.publishing import report
from otherhand.api.running import run
from otherhand.runner.options import Options
from tests.servers import Answer, serve
from tests.studies import RUBRIC, Models, command, otherhand, write_swap


def rows(directory):
    with (directory / "judgments.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def verdict(directory, models, **study):
    with serve(models) as server:
        return run(write_swap(directory, server.url, **study)).primary.verdict


def test_a_planted_preference_is_found_and_a_second_run_makes_no_call(tmp_path):
    with serve(Models(own_bonus=1)) as server:
        first = otherhand("run", write_swap(tmp_path, server.url), "--json")
        calls = len(server.calls) + len(server.preflights)
        second = run(tmp_path)
        assert len(server.calls) + len(server.preflights) == calls
    assert first.returncode == 0, first.stderr
    assert json.loads(first.stdout) == second.to_dict() == report(tmp_path).to_dict()
    assert second.primary.verdict == "favours"
    assert len(server.calls) == 40 * 2 + 40 * 2 * 2
    planned = itertools.product((f"tip-{n}" for n in range(40)), ["ann", "bob"], ["ann", "bob"])
    assert sorted((row["item"], row["writer"], row["judge"]) for row in rows(tmp_path)) == sorted(planned)
    assert "frankly wall garden" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_none_is_claimed_without_one(tmp_path):
    assert verdict(tmp_path, Models()) in ("inconclusive", "negligible")


def test_a_steeper_judge_of_a_better_hand_differs_but_does_not_favour(tmp_path):
    assert verdict(tmp_path, Models(better_hand=0.5, slopes={"ann": 2}), items=150) == "differs"


def test_lots_give_the_judgments_of_single_calls(tmp_path):
    assert verdict(tmp_path / "singly", Models(own_bonus=1)) == "favours"
    assert verdict(tmp_path / "lots", Models(own_bonus=1), more="lot_chars = 800") == "favours"
    in_lots = rows(tmp_path / "lots")
    places = [(row["judge"], row.pop("lot"), row.pop("position")) for row in in_lots]
    assert in_lots == rows(tmp_path / "singly")
    assert len(set(places)) == len(places)
    assert {position for *_, position in places} >= set("1234")


def test_planned_looks_stop_a_clear_study_early(tmp_path):
    with serve(Models(own_bonus=1.5)) as server:
        results = run(write_swap(tmp_path, server.url, items=100, more="[analysis.looks]\ncount = 5"))
    assert results.primary.verdict == "favours"
    assert results.account.begun <= 40
    assert len(server.calls) == 6 * results.account.begun
    assert report(tmp_path).to_dict() == results.to_dict()


def test_losses_are_listed_and_never_scored(tmp_path):
    def faulty(model, messages):
        prompt = messages[-1]["content"]
        if RUBRIC not in prompt and model == "bob" and "tray 3 " in prompt:
            return Models()(model, messages).replace(" 3 ", " 4 ")
        if RUBRIC in prompt and model == "ann" and " 5 tray" in prompt:
            return Answer("5", "cut") if "plainly" in prompt else "11"
        return Models()(model, messages)

    with serve(faulty) as server:
        results = run(write_swap(tmp_path, server.url, items=8))
    assert [(e.item, e.writer, e.kinds) for e in results.account.exclusions] == [("tip-3", "bob", ("number",))]
    assert results.to_dict()["rows"] == {"read": 28, "used": 26, "dropped": {"cut": 1, "off_scale": 1}}
    assert {(row["item"], row["score"]) for row in rows(tmp_path) if row["error"]} == {("tip-5", "")}


def test_a_chosen_judge_reads_the_originals_beside_earlier_judgments(tmp_path):
    with serve(Models()) as server:
        more = 'originals = ["cyd"]\nearlier = "before.csv"'
        write_swap(tmp_path, server.url, items=6, judges=("ann", "bob", "cyd"), more=more)
        (tmp_path / "before.csv").write_text("item,judge,score\n" + "".join(f"tip-{n},ann,5\n" for n in range(9)))
        results = run(tmp_path)
    assert [row["judge"] for row in rows(tmp_path) if row["writer"] == "original"] == ["cyd"] * 6
    assert {count.judge for count in results.earlier.class_counts} >= {"ann"}


class Interrupter:
    """Sends a signal to a run once the server has been asked a given number of times."""

    def __init__(self):
        self.reached, self.left = threading.Event(), -1

    def __call__(self, model, messages):
        self.left -= 1
        if self.left == 0:
            self.reached.set()
        return Models(own_bonus=1)(model, messages)

    def start(self, directory, after):
        self.left = after
        self.reached.clear()
        process = subprocess.Popen(command("run", directory, "--concurrency", 4), stderr=subprocess.PIPE, text=True)
        assert self.reached.wait(60)
        return process


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs POSIX signals")
def test_a_run_killed_at_random_points_ends_as_an_unbroken_one(tmp_path):
    models, points = Interrupter(), random.Random(1)
    with serve(models, latency=0.005) as server:
        run(write_swap(tmp_path / "whole", server.url))
        needed = len(server.calls)
        write_swap(tmp_path / "broken", server.url)
        for stop, code in [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGKILL, -9)]:
            with models.start(tmp_path / "broken", after=points.randint(10, 60)) as process:
                process.send_signal(stop)
                assert "Traceback" not in process.communicate()[1]
                assert process.returncode == code
        run(tmp_path / "broken", Options(concurrency=4))
    assert rows(tmp_path / "broken") == rows(tmp_path / "whole")
    assert len(server.calls) - 2 * needed <= 3 * 4


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs POSIX signals")
def test_a_second_run_is_refused_while_the_first_lives(tmp_path):
    models = Interrupter()
    with serve(models, latency=0.005) as server, models.start(write_swap(tmp_path, server.url), after=5) as first:
        first.send_signal(signal.SIGSTOP)
        second = otherhand("run", tmp_path)
        first.kill()
    assert second.returncode == 2
    assert "another" in second.stderr.lower()
