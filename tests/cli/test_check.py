import json

from typer.testing import CliRunner

from otherhand.api.checking import check
from otherhand.cli.app import app
from tests.studies import otherhand

ORIGINAL = "We counted 1,080 birds on the lake."


def files(directory, rewrite):
    (directory / "a.md").write_text(ORIGINAL)
    (directory / "b.md").write_bytes(rewrite)
    return [str(directory / name) for name in ("a.md", "b.md")]


def test_a_defect_exits_1_and_the_json_is_the_python_result(tmp_path):
    rewrite = "On the lake were 1080 birds, by our count."
    paths = files(tmp_path, rewrite.encode())
    result = CliRunner().invoke(app, ["check", *paths, "--json"])
    assert result.exit_code == 1
    assert json.loads(result.stdout) == check(ORIGINAL, rewrite).to_dict()
    assert "number: 1,080 is missing" in CliRunner().invoke(app, ["check", *paths]).stdout
    assert CliRunner().invoke(app, ["check", *paths, "--protect", "url,quotation"]).exit_code == 0


def test_a_file_that_is_not_text_is_bad_input(tmp_path):
    result = otherhand("check", *files(tmp_path, b"\xff\xfe\x00"))
    assert result.returncode == 2
    assert "b.md: this is not UTF-8" in result.stderr
