import tracemalloc

import pytest

import otherhand
from benchmarks import large_tables
from otherhand.analysis import memory
from otherhand.analysis.effects import effects
from otherhand.analysis.encoding import encode
from otherhand.analysis.settings import Settings
from otherhand.records.errors import InputError


@pytest.fixture(scope="module")
def crowd():
    return otherhand.audit(large_tables.crowd(10_000, models=100), method="additive").findings.judgments


def test_the_estimate_is_within_a_factor_of_two_of_the_peak(crowd):
    tracemalloc.start()
    effects(crowd, Settings())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak / 2 < memory.bytes_needed(*encode(crowd), adjusted=True) < 2 * peak


def test_a_table_that_would_not_fit_is_refused_with_the_way_out(crowd, monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 1e7)
    memory.check_memory(crowd, Settings(methods=("additive",)))
    with pytest.raises(InputError, match=r"GB of memory.*sample of the items, or use --method additive"):
        memory.check_memory(crowd, Settings())
