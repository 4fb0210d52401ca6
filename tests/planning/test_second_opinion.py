import polars as pl

from otherhand.api.running import plan
from otherhand.api.starting import init
from otherhand.archive.replay import replay
from otherhand.study.folder import load


def started(tmp_path, items, **options):
    rows = [
        {"item": n, "writer": writer, "judge": "gpt-4o", "text": f"Answer {n}", "rubric": "Is it right?"}
        | {"prompt": f"Question {n}", "right": n % 5 + 1, "kind": 3}
        for n in range(items)
        for writer in ("gpt-4o", "claude-opus-5-5")
    ]
    pl.DataFrame(rows).write_csv(tmp_path / "scores.csv")
    return init(tmp_path / "study", sources=tmp_path / "scores.csv", scale="1,2,3,4,5", **options)


def test_a_chosen_metric_keeps_its_name(tmp_path):
    folder = load(started(tmp_path, 4, dimension_columns="right").directory)
    assert [*folder.study.judge.dimensions] == ["right"]
    assert replay(folder).judgments.rows["dimension"].unique().to_list() == ["right"]


def test_plan_asks_for_about_as_many_items_as_the_proposal(tmp_path):
    study = started(tmp_path, 60, column={"score": "right"})
    [outcome] = plan(study.directory).effects.outcomes
    assert 0.75 < outcome.items_for_favours / study.proposal.needed < 1.33
