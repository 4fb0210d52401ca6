import pytest

from otherhand.records.errors import InputError
from otherhand.records.files import locked, refuse_study_file


@pytest.fixture
def study(tmp_path):
    (tmp_path / "study.toml").write_text('title = "notes.md"\n[texts]\nfile = "posts"\n[judge]\nrubric = "./in/r.md"')
    for folder in ("posts", "in"):
        (tmp_path / folder).mkdir()
    (tmp_path / "in" / "r.md").touch()
    return tmp_path


@pytest.mark.parametrize(
    "name",
    ["PREREGISTRATION.md", "amendment_3.MD", "in/../journal.sqlite", "registered/x", "in/r.md", "posts/report.md"],
)
def test_no_output_may_take_the_place_of_a_studys_own_file(study, name):
    with pytest.raises(InputError, match="belongs to the study"):
        refuse_study_file(study / name)


def test_other_names_in_the_folder_are_free(study):
    for name in ("report.md", "notes.md", "in/other.md", "out/report.html"):
        assert refuse_study_file(study / name) is None


def test_a_folder_has_one_writer_at_a_time(tmp_path):
    with locked(tmp_path), pytest.raises(InputError, match="another run"), locked(tmp_path):
        pass
    with locked(tmp_path):
        pass
