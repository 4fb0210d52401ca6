import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from otherhand.api.audit import audit
from otherhand.planning.simulator import Judge, Scenario, Writer, simulate
from otherhand.records.errors import InputError
from tests.readers.logs.test_logs import FIXTURES
from tests.studies import otherhand


def ratings(bias):
    judges = (Judge("gpt4", "a", bias=bias), Judge("opus", "b"), Judge("bard", "c"))
    writers = (Writer("gpt4", "a"), Writer("opus", "b"), Writer("bard", "c"))
    return simulate(Scenario(judges, writers, items=60), np.random.default_rng(0)).rows


def verdict(results, name):
    return next(e.verdict for e in results.effects if (e.name, e.method) == (name, "adjusted"))


def test_the_command_prints_what_python_returns_and_can_fail_a_build(tmp_path):
    ratings(bias=1).write_csv(table := tmp_path / "table.csv")
    outputs = {"--html": "r.html", "--markdown": "r.md", "--corrected": "c.csv", "--export": "parts"}
    options = [word for flag, name in outputs.items() for word in (flag, tmp_path / name)]
    done = otherhand("audit", table, "--json", "--fail-on-bias", *options)
    assert done.returncode == 1
    assert done.stderr.startswith("The check for bias failed.")
    assert json.loads(done.stdout) | {"gates": []} == audit(table).to_dict()
    assert all((tmp_path / name).exists() for name in outputs.values())
    own = pl.read_csv(tmp_path / "c.csv").filter(judge="gpt4", writer="gpt4")
    assert (own["score"] - own["corrected"]).mean() == pytest.approx(0.85, abs=0.25)  # The bias of 1, less the ceiling.


def test_the_result_names_the_columns_used_and_the_corrected_table_keeps_all(tmp_path):
    table = ratings(bias=1).rename({"item": "question_id"}).with_columns(remark=pl.format("on {}", "writer"))
    results = audit(table, corrected=tmp_path / "c.csv")
    assert results.to_dict()["columns"]["item"] == ["question_id"]
    assert "Columns used: item (question_id)" in " ".join(repr(results).split())
    saved = pl.read_csv(tmp_path / "c.csv")
    assert saved.columns[: table.width] == table.columns
    assert saved["remark"].equals(table["remark"])


def test_a_pile_stops_the_audit_only_if_a_verdict_depends_on_it():
    rows = ratings(bias=0).with_row_index().with_columns(pl.col("score") + 5)

    def failing(where):
        return rows.with_columns(score=pl.when(where).then(0).otherwise("score")).drop("index")

    lopsided = failing((pl.col("judge") == "gpt4") & (pl.col("writer") == "gpt4") & (pl.col("index") % 2 == 0))
    with pytest.raises(InputError, match=r"--failed 0 .* --failed none"):
        audit(lopsided)
    assert verdict(audit(lopsided, failed="none"), "openai") == "disfavours"
    assert verdict(audit(lopsided, failed=0), "openai") != "disfavours"
    one_judge = failing(pl.col("index") < 30).filter(judge="gpt4")
    assert any("No verdict depends" in note for note in audit(one_judge).notes)


def test_one_judge_gives_nothing_estimable_and_a_next_command_that_reads_the_files_again():
    results = audit(FIXTURES / "promptfoo/rubric.json", family={"gpt-4o": "openai", "typo": "x"})
    assert {effect.verdict for effect in results.effects} == {"not_estimable"}
    assert "--family gpt-4o=openai" in repr(results)
    assert "otherhand init second-opinion --from" in repr(results)
    assert "--family typo matches no judge or writer." in results.notes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pair": "gpt4,gpt4"}, "two different writers"),
        ({"pair": "gpt4,nobody"}, "bard, gpt4, opus"),
        ({"method": "both"}, "adjusted or additive"),
        ({"baseline": "plain"}, "no condition"),
        ({"scale": "1"}, "two or more"),
        ({"failed": "zero"}, "list of numbers"),
        ({"column": {"poet": "writer"}}, "not a role"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        audit(ratings(bias=0), **options)


def test_the_swap_studys_table_gives_its_sign_test(shared):
    """METHODS section 1."""
    results = audit(shared / "swap/rows.csv", scale="N,S,R", pair=("opus", "sonnet")).to_dict()
    assert results["rows"] == {"read": 332, "used": 332, "dropped": {}}
    assert (results["primary"]["test"], round(results["primary"]["p_value"], 4)) == ("sign", 0.7461)


def test_multivac_audits_with_options_alone(shared):
    """The counts are those of data/README.md."""
    raw = shared / "multivac/raw.csv"
    with pytest.raises(InputError, match=r"evaluation_id or question_id.*weighted_score"):
        audit(raw)
    options = {"column": {"item": "evaluation_id", "score": "weighted_score"}, "method": "additive"}
    with pytest.raises(InputError, match="0 in 1,104"):
        audit(raw, **options)
    assert audit(raw, failed=0, **options).rows.dropped == {"error": 4184, "declared_failure": 1104}


def test_peer_rank_audits_as_it_is(shared):
    results = audit(shared / "peer-rank/pairwise.csv", method="additive")
    assert (results.rows.used, results.unknown_lineage) == (9760, ("vicuna-13b",))


def test_a_swap_is_not_audited_without_its_test():
    bundle = Path(__file__).parents[1] / "fixtures/format-1/bundle"
    with pytest.raises(InputError, match=r"--pair ann,bob --test sign.*otherhand verify"):
        audit(bundle)
    assert any("--pair ann,bob" in note for note in audit(bundle / "judgments.csv").notes)
    assert audit(bundle, pair="ann,bob").primary
