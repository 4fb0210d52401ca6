import pytest

from otherhand.readers.texts import read_texts
from otherhand.records.errors import InputError
from otherhand.records.texts import Text


def test_a_table_keeps_the_texts_as_they_were_written(tmp_path):
    (tmp_path / "t.csv").write_bytes(
        b'Item;Text;Group;Writer\r\n007 ;"    code\r\n\r\n""so""";mine;\r\n;;;\r\n8;1.50;;gpt\r\n'
    )
    assert read_texts(tmp_path / "t.csv") == [Text("007", '    code\n\n"so"', group="mine"), Text("8", "1.50", "gpt")]


def test_a_folder_of_markdown(tmp_path):
    for name in ("b.MD", "a.md", ".hidden.md", "notes.txt"):
        (tmp_path / name).write_text(f"# {name}\n", encoding="utf-8-sig")
    assert read_texts(tmp_path) == [Text("a", "# a.md"), Text("b", "# b.MD")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"item": 1, "text": "a"}\n{"item": "1", "text": "b"}', "'1' appears twice"),
        ('{"item": 1, "text": " "}', "'1' has no text"),
        ('{"item": 1, "text": "a"}\n{"text": "b"}', "text 2: has no item"),
        ('{"item": 1, "body": "a"}', "no text column .it has item, body"),
    ],
)
def test_faults_are_named(tmp_path, content, cause):
    (tmp_path / "t.jsonl").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_texts(tmp_path / "t.jsonl")


def test_a_group_typed_in_another_case_is_the_same_group(tmp_path):
    (path := tmp_path / "texts.csv").write_text("item,text,group\n1,One,mine\n2,Two,Mine \n3,Three,mine\n")
    assert {text.group for text in read_texts(path)} == {"mine"}


def test_a_list_in_a_studys_file_stays_out_of_its_prompts(tmp_path):
    """It always has, and a registered study would otherwise pay for its calls again."""
    (tmp_path / "texts.jsonl").write_text('{"item": 1, "text": "a", "context": ["b"]}\n{"item": 2, "text": "c"}\n')
    assert [text.context for text in read_texts(tmp_path / "texts.jsonl")] == [None, None]
