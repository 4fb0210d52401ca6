import runpy
import shutil
import threading
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def example(tmp_path, monkeypatch):
    """Starts an example's stand-in on a free port. Gives a copy of the study that calls it, and its globals."""
    servers = []

    def start(name):
        stand_in = runpy.run_path(str(EXAMPLES / name / "stand_in.py"))
        servers.append(server := runpy.run_path(str(EXAMPLES / "serve.py"))["server"](stand_in["reply"], 0))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        study = shutil.copytree(EXAMPLES / name, tmp_path / "study") / "study.toml"
        study.write_text(study.read_text("utf-8").replace(f":{stand_in['PORT']}", f":{server.server_port}"), "utf-8")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "no-such-key")
        return study.parent, stand_in

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
