from otherhand.fidelity.paragraphs import cut

TEXT = (
    "# Title #\n\nOne\ntwo.\n\n1. Item\n   more\n\n   ```\n   code\n   ```\n\n> Said.\n\n| a |\n|---|\n| b |\n\n`x`\n"
)


def test_only_prose_is_a_part_and_the_rest_stays_where_it_was():
    layout = cut(TEXT)
    assert layout.parts == ("Title", "One\ntwo.", "Item\nmore")
    expected = TEXT.replace("Title", "A").replace("One\ntwo.", "B").replace("Item\n   more", "C\n   D")
    assert layout.join(["A", "B", "C\nD"]) == expected


def test_a_block_quotation_is_prose_where_quotations_are_not_protected():
    assert cut("> One\n> two", protect=()).join(["A\nB"]) == "> A\n> B"


def test_a_term_in_code_is_parted_from_its_description():
    assert cut("- `a+` - One or more", sentences=True).parts == ("`a+` -", "One or more")


def test_sentences_do_not_end_inside_a_span_or_at_a_title():
    text = '**Tip:** Ask Dr. Lee. She said "Stop. Now." Then run `a. B` at 3.5 p.m. today! 好。是。'
    assert cut(text, sentences=True).parts == (
        "**Tip:**",
        "Ask Dr. Lee.",
        'She said "Stop. Now."',
        "Then run `a. B` at 3.5 p.m. today! 好。",
        "是。",
    )
