"""The benchmarks' runner. The benchmarks themselves are too slow to run here."""

from importlib import import_module

from benchmarks.__main__ import TIMED, UNTIMED, write_tables
from benchmarks.common import ROOT, print_table

OLD = "Before.\n\n| Case | Rate |\n|---|---|\n| a | 1% |\n| b | 2% |\n\nBetween.\n\n| Key |\n|---|\n| k |\n"


def test_every_script_is_run_and_imports():
    scripts = {path.stem for path in ROOT.glob("benchmarks/[a-z]*.py") if "__main__" in path.read_text("utf-8")}
    assert scripts - {"real_servers"} == {*TIMED, *UNTIMED}
    for name in scripts:
        import_module(f"benchmarks.{name}")


def test_a_printed_table_replaces_the_one_with_its_header_and_nothing_else(tmp_path, capsys):
    (page := tmp_path / "page.md").write_text(OLD)
    print_table(["Case", "Rate"], [["c", r"3\1%"]])
    print_table(["Unknown"], [[1]])
    assert write_tables(capsys.readouterr().out, [page]) == ["| Unknown |\n"]
    assert page.read_text() == OLD.replace("| a | 1% |\n| b | 2% |", r"| c | 3\1% |")


def test_a_header_that_stands_twice_is_reported_and_left_alone(tmp_path):
    (page := tmp_path / "page.md").write_text(f"{OLD}\n{OLD}")
    assert write_tables("| Case | Rate |\n|---|---|\n| c | 3% |\n", [page]) == ["| Case | Rate |\n"]
    assert page.read_text() == f"{OLD}\n{OLD}"
