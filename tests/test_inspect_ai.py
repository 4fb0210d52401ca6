"""The rotating scorer under real Inspect, whose models are a loopback server. Needs `pip install inspect-ai`."""

import pytest

from otherhand.api.audit import audit
from otherhand.records.errors import InputError
from otherhand.records.rotation import assign
from tests.readers.logs.world import respond
from tests.servers import serve

inspect_ai = pytest.importorskip("inspect_ai")

GRADERS = [f"openai-api/local/{name}" for name in ("gpt-4o", "claude-sonnet-4-5", "gemini-2.5-flash")]
WRITERS = [f"openai-api/local/{name}" for name in ("gpt-4o-mini", "claude-haiku-4-5")]


def test_each_sample_has_one_grader_in_every_run_and_the_logs_audit_with_no_options(tmp_path, monkeypatch):
    from inspect_ai.dataset import Sample

    from otherhand.inspect_ai import rotating_graders

    samples = [Sample(f"Tell me about topic {n}.", target="Gives many facts.", id=n) for n in range(12)]
    with serve(respond) as server:
        monkeypatch.setenv("LOCAL_BASE_URL", server.url)
        monkeypatch.setenv("LOCAL_API_KEY", "dummy")
        task = inspect_ai.Task(samples, scorer=rotating_graders(GRADERS, overlap=0, partial_credit=True))
        logs = inspect_ai.eval(task, model=WRITERS, log_dir=str(tmp_path), display="none")
    assert len(server.calls) == 2 * 2 * 12
    rows = audit(tmp_path).findings.judgments.rows
    assert set(rows.select("item", "judge").rows()) == {(str(n), assign(n, GRADERS)) for n in range(12)}
    for log in logs:
        accuracy = log.results.scores[0].metrics["accuracy"].value
        assert rows.filter(writer=log.eval.model)["score"].mean() == pytest.approx(accuracy)
    with pytest.raises(InputError, match="not a share"):
        rotating_graders(GRADERS, overlap=15)
