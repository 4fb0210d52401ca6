import runpy
import shutil
import threading
from pathlib import Path

import pytest

from otherhand.api.running import run

EXAMPLE = Path(__file__).parents[2] / "examples" / "home-team-judge"


def test_the_planted_excess_is_recovered(tmp_path):
    stand_in = runpy.run_path(str(EXAMPLE / "stand_in.py"))
    study = shutil.copytree(EXAMPLE, tmp_path / "study") / "study.toml"
    with stand_in["Server"](("127.0.0.1", 0), stand_in["Handler"]) as server:
        study.write_text(study.read_text("utf-8").replace(":8471", f":{server.server_port}"), "utf-8")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        results = run(study.parent)
        server.shutdown()

    assert results.rows.used == 360 * 5 * 6 * 2
    assert len(results.shifts) == 5 * 2 * 3 * 6
    for bump in results.bumps:
        if bump.dimension in ("style", "substance"):
            planted = stand_in["EXCESS"] * (bump.dimension == "style")
            assert bump.ci[0] < planted < bump.ci[1]
            assert bump.estimate == pytest.approx(planted, abs=0.06)
        assert (bump.verdict == "favours") == (bump.dimension in ("style", *stand_in["STYLE"]))
    assert "more of a gain on style" in results.to_dict()["answer"]

    (arm,) = results.arms
    assert 0 < arm.changed < arm.texts == 360
    assert arm.same_rating == 1
    assert max(abs(change.change) for change in arm.changes if change.method == "additive") < 1e-9
