import signal
import subprocess
import sys
import threading

import pytest

from benchmarks.faults import CONCURRENCY, MISBEHAVIOURS, misbehave, survive
from benchmarks.ratings import write_study
from tests.servers import Stall, serve
from tests.studies import command


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
def test_a_slice_of_the_fault_study(tmp_path):
    tally = survive(tmp_path / "study", calls=320, kills=1, timeout=1)
    assert (tally.kills, tally.stops_for_a_full_disk) == (1, 1)
    assert (tally.stops_at_the_cap > 0, tally.runs_that_passed_their_cap) == (True, 0)
    assert tally.scored_as_the_server_answered + tally.listed_as_missing == 320
    assert (
        2 <= tally.listed_as_missing <= 3
    )  # one text always fails with both judges; three bad replies running is rare
    assert (tally.absent_or_repeated, tally.invented) == (0, 0)
    assert tally.most_paid_twice_after_one_stop <= CONCURRENCY


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_a_run_that_is_waiting_for_a_reply(tmp_path):
    asked = threading.Event()
    with serve(lambda *_: asked.set() or Stall(600)) as server:
        # A background job inherits an ignored SIGINT, and Python would leave it so.
        run = subprocess.Popen(
            command("run", write_study(tmp_path / "study", server.url, calls=8)),
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        try:
            assert asked.wait(120)
            run.send_signal(signal.SIGINT)
            assert run.wait(30) == 130
        finally:
            run.kill()


def test_a_model_that_has_not_been_called_gets_no_last_call_that_could_pass_the_cap(tmp_path):
    """One judge uses up the cap, on a server that would ignore a lowered token cap."""
    code, _, billed, _ = misbehave(tmp_path / "study", MISBEHAVIOURS["Cut"], "--cap=1")
    assert (code, billed <= 1) == (3, True)
