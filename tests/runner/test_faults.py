import sys

import pytest

from benchmarks.faults import CONCURRENCY, survive


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
def test_a_slice_of_the_fault_study(tmp_path):
    tally = survive(tmp_path / "study", calls=320, kills=2, timeout=1)
    assert (tally.kills, tally.stops_for_a_full_disk) == (2, 1)
    assert tally.scored_as_the_server_answered + tally.listed_as_missing == 320
    assert (
        2 <= tally.listed_as_missing <= 3
    )  # one text always fails with both judges; three bad replies running is rare
    assert (tally.absent_or_repeated, tally.invented) == (0, 0)
    assert tally.most_paid_twice_after_one_stop <= CONCURRENCY
