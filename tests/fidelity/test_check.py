"""Expected defects follow from the rules in docs/reference/rewrite-check.md; figures are counted in each test."""

from dataclasses import replace

import pytest

from otherhand.fidelity.check import MAX_CHARS, check
from otherhand.records.errors import InputError
from otherhand.records.texts import Rules

SPANS_ONLY = Rules(min_length=0, max_length=100, max_copied=1)


def kinds(original, rewrite, rules=SPANS_ONLY):
    return {defect.kind for defect in check(original, rewrite, rules).defects}


@pytest.mark.parametrize(
    ("kind", "original", "rewrite"),
    [
        ("number", "It has 1,080 rows.", "It has 1080 rows."),
        ("number", "It moved by -0.5 today.", "It moved by 0.5 today."),
        ("number", "It moved by −0.5 today.", "It moved by +0.5 today."),
        ("number", "It fell to –4 today.", "It fell to 4 today."),
        ("number", "Up 5% on the year.", "Up 5 on the year."),
        ("number", "It costs $5M.", "It costs $5B."),
        ("number", "It costs $5.", "It costs €5."),
        ("number", "Below .05 here.", "Below 05 here."),
        ("number", "A rate of 1e-5.", "A rate of 1e5."),
        ("number", "Due 2026-09-10.", "Due 2026-10-09."),
        ("number", "Three came.", "3 came."),
        ("number", "共有35人", "共有36人"),
        ("number", "- " * 40 + "deep 7", "- " * 40 + "deep 8"),
        ("number", "<div>\n7 cats\n</div>", "<div>\n8 cats\n</div>"),
        ("url", "See https://a.example/x?y=1.", "See https://a.example/x?y=2."),
        ("url", "See [it](docs/a.md).", "See [it](docs/b.md)."),
        ("url", "See ![it](a.png).", "See ![it](b.png)."),
        ("url", "See https://a.example/__init__.py", "See https://a.example/init.py"),
        ("url", "See https://a.example/Tea_(meal).", "See https://a.example/Tea_(drink)."),
        ("url", "[it]: https://a.example/x", "[it]: https://a.example/y"),
        ("url", "Write to kim@a.example now.", "Write to kit@a.example now."),
        ("code_block", "Run:\n\n```\nx = 1\n```", "Run:\n\n```\nx = 2\n```"),
        ("code_block", "Run:\n\n    make all\n", "Run:\n\n    make clean\n"),
        ("code_block", "- Run:\n  ~~~\n  if a:\n    b\n  ~~~", "- Run:\n  ~~~\n  if a:\n  b\n  ~~~"),
        ("code_span", "Call `f(x)` once.", "Call `f(y)` once."),
        ("code_span", "Call it once.", "Call `it` once."),
        ("table_row", "a | b\n--|--\nc | d", "a | b\n--|--\nc | e"),
        ("table_row", "| a |\n|---|\n| b | c |", "| a |\n|---|\n| b | d |"),
        ("table_row", "Rows:\n| a | b |", "Rows:\n| b | a |"),
        ("quotation", 'She said "go home" twice.', 'She said "go away" twice.'),
        ("quotation", "She said ‘don’t go’ twice.", "She said ‘do go’ twice."),
        ("quotation", "> To be or not.", "> To be or to go."),
        ("quotation", "他说「你好」", "他说「再见」"),
        ("mention", "Thanks, @ada_l.", "Thanks, @ada."),
    ],
)
def test_a_changed_span_is_a_defect_of_its_own_kind(kind, original, rewrite):
    assert kinds(original, rewrite) == {kind}
    others = tuple(other for other in Rules.protect if other != kind)
    assert not kinds(original, rewrite, Rules(others, 0, 100, 1))


@pytest.mark.parametrize(
    ("original", "rewrite"),
    [
        ("One.\r\n\r\n```\r\na\r\nb\r\n```\r\n", "Two.\n\n```\na\nb\n```"),
        ("1. tea\n2. milk", "- tea\n- milk"),
        ("* tea\n* milk", "1) tea\n2) milk"),
        ("She said “don’t go,” twice.", 'Twice she said "don\'t go".'),
        ("| “a” | b |\n|:--|--:|", '|"a"|b|\n|---|---|'),
        ("Run:\n\n    make\n", "Do:\n\n```\nmake\n```"),
        ("It takes 10-20 days.", "It takes from 10 to 20 days."),
        ("It takes 10–20 days.", "It takes 10-20 days."),
        ("It rose 5%-10%.", "It rose by 5% to 10%."),
        ("We ran 3, then 4.", "After 3 came 4, and 4 again."),
        ("A 5-day trip in **2020**.", "In 2020, a trip of 5 days."),
        ("(See https://a.example/x.)", "<https://a.example/x> has it."),
        ("See [the guide](https://a.example/x).", "**https://a.example/x** explains."),
        ("见https://a.example/x了解", "请看https://a.example/x。"),
        ("The dogs' bowls aren't from the '90s.", "It isn't the '90s that the dogs' dishes date from."),
        ('A 5" nail and a 6" screw.', 'One 6" screw, one 5" nail.'),
    ],
)
def test_differences_of_form_are_no_defects(original, rewrite):
    assert not kinds(original, rewrite)


def test_a_defect_names_the_span():
    assert check("We saw 1,080 birds.", "Many birds were seen.").to_dict()["defects"] == [
        {"kind": "number", "detail": "1,080 is missing"}
    ]


def letters(n, start="a"):
    return [f"{start}{'x' * k}" for k in range(n)]


@pytest.mark.parametrize(("words", "passes"), [(0, False), (11, False), (12, True), (30, True), (31, False)])
def test_length_limits_are_inclusive(words, passes):
    assert kinds(" ".join(letters(20)), " ".join(letters(words, "b")), Rules()) == (set() if passes else {"length"})


@pytest.mark.parametrize(("kept", "share"), [(5, 0), (12, 0.35), (13, 0.4)])
def test_copying_is_the_share_of_the_originals_six_grams(kept, share):
    # 25 words hold 20 six-grams, and a run of k copied words holds k - 5 of them.
    result = check(" ".join(letters(25)), " ".join(letters(kept) + letters(25 - kept, "b")))
    assert (result.copied_share, result.passed) == (share, share <= 0.35)
    assert result.changed_share == pytest.approx(1 - kept / 25 if share else 1)


def test_protected_words_are_not_copying_and_do_not_change_hands():
    quotation, code = " ".join(letters(10, "q")), " ".join(letters(20, "c"))
    original, rewrite = (f'# Title\n\n{" ".join(letters(9, s))} "{quotation}"\n\n    {code}' for s in "ab")
    result = check(original, rewrite)
    assert (result.passed, result.copied_share, result.changed_share) == (True, 0, 9 / 40)
    assert kinds(original, rewrite, Rules(protect=(), max_copied=0.3)) == {"copied_prose"}  # 5 of 15


@pytest.mark.parametrize(
    ("original", "rewrite"),
    [
        ("今天的天气非常好，所以我们决定一起去公园散步。", "因为今日阳光明媚，大家便打算结伴到园子里走走。"),
        ("วันนี้อากาศดีมากเราจึงตัดสินใจไปเดินเล่นที่สวนสาธารณะด้วยกัน", "พวกเราชวนกันออกไปเที่ยวในสวนเพราะท้องฟ้าแจ่มใสตลอดทั้งวัน"),
    ],
)
def test_scripts_without_spaces(original, rewrite):
    assert check(original, rewrite).passed
    assert kinds(original, original[:-2], Rules()) == {"copied_prose"}
    assert kinds(original, rewrite[:6], Rules()) == {"length"}


def test_a_preamble_is_a_defect():
    assert kinds("It rained.", "Here is the rewritten text:\n\nRain fell.") == {"preamble"}


def test_limits():
    with pytest.raises(InputError, match="1,000,000 characters"):
        check("a", "b" * (MAX_CHARS + 1))
    with pytest.raises(InputError, match="'numbers' cannot be protected"):
        Rules(protect=("numbers",))
    assert len(check(" ".join(map(str, range(500))), "none", SPANS_ONLY).defects) == 21


# The second version of the check. In each case the first version decided the other way, and must go on doing so.
FIRST = replace(SPANS_ONLY, version=1)


@pytest.mark.parametrize(
    ("kind", "original", "rewrite"),
    [
        ("preamble", "It rained.", "[THINK]Shorter is safer.[/THINK]Rain fell."),
        ("preamble", "It rained.", "<think>hm</think> Rain fell."),
        ("preamble", "It rained.", "Rain fell.<|im_end|>"),
        ("preamble", "It rained.", "Rain fell.<end_of_turn>"),
        ("number", "Es kostet 98.000 € im Jahr.", "Im Jahr kostet es 98.000 $."),
        ("number", "It costs EUR 40 a head.", "Each pays USD 40."),
        ("number", "It costs 40 euros a head.", "Each pays 40 dollars."),
        ("number", "It costs 40 € a head.", "Each pays 40."),
        ("number", "It costs 40 a head.", "Each pays 40 €."),
        ("number", "Take 5 mg twice.", "Twice, take 5 g."),
        ("number", "It is 12km away.", "The way is 12 miles."),
        ("number", "Heat it to 80 °C first.", "Begin at 80 °F."),
        ("number", "Wait 3 days.", "Allow 3 weeks."),
        ("number", "It weighs 5 kg and rolls 3 km.", "It weighs 3 kg and rolls 5 km."),
        ("number", "They raised 2 million euros.", "The sum was 2 billion euros."),
        ("number", "The file has 30 MB.", "Its size is 30 GB."),
        ("name", "The plan came from Irene Okafor last week.", "Last week the plan came from Irene Okoro."),
        ("name", "Irene Okafor signed it.", "Helen Okafor put her name to it."),
        ("name", "Irene said no.", "Helen said she would not."),
        ("name", "We buy from Norvik now.", "Our supplier is now Baltra."),
        ("name", "We buy from Norvik now.", "We have a new supplier."),
        ("name", "We buy from **Norvik** now.", "Our supplier is now **Baltra**."),
        ("name", "We buy from IBM now.", "Our supplier is now SAP."),
        ("name", "It was made in Austria.", "It comes from Australia."),
        ("name", "It was made in Spain.", "It is of French make."),
        ("name", "We heard from Maria today.", "Today there was word from Mario."),
        ("name", "We asked the United Nations first.", "First we went to the World Bank."),
        ("name", "Ask Dr. Lind about it.", "Put it to Dr. Berg."),
        ("name", "Die Ware kommt von der Norvik GmbH.", "Die Baltra GmbH liefert die Ware."),
        ("name", "Das hat Frau Lind nicht gesagt.", "Das stammt nicht von Frau Berg."),
    ],
)
def test_thinking_units_and_names(kind, original, rewrite):
    assert kinds(original, rewrite) == {kind}
    assert not kinds(original, rewrite, FIRST)


@pytest.mark.parametrize(
    ("original", "rewrite"),
    [
        ("We sold 98 500 units.", "Sales were 98\u00a0500 units."),
        ("We sold 98\u202f500 units.", "Sales were 98500 units."),
        ("It rose by 40 %.", "The rise was 40%."),
        ("共有３５人，占１２．５％", "一共35人，比例为12.5%"),
        ("عددهم ٣٥", "هم 35"),
        ("It costs €40.", "The price is 40 €."),
        ("It costs $40.", "The price is 40 dollars."),
    ],
)
def test_equal_numbers_are_equal_however_they_are_spelt(original, rewrite):
    assert not kinds(original, rewrite)
    assert kinds(original, rewrite, FIRST) == {"number"}


@pytest.mark.parametrize(
    ("original", "rewrite"),
    [
        ("Walk 5 km to 10 km.", "Cover 5 to 10 kilometres."),
        ("It took 3 days in the 1990s.", "In the 1990s it was a 3-day job."),
        ("Allow 3 days.", "Allow 3 working days."),
        ("It costs 40 euros.", "The price in euros is 40."),
        ("Irene Okafor signed it.", "It was signed by Irene Okafor."),
        ("We read Okafor's report.", "Okafor wrote the report that we read."),
        ("It is sold across Europe.", "It has European buyers."),
        ("They fought the Spanish and the Dutch.", "They were at war with Spain and the Netherlands."),
        ("It came from China by way of Italy.", "The Chinese made it, and Italian ships brought it."),
        ("It helped the Allies in World War II.", "The Allied side gained by it in the Second World War."),
        ("The United Nations asked the U.S. to act.", "A plea went from the UN to the United States."),
        ("Add a lock in Step 1, and do NOT sleep.", "In Stage 1 you MUST add a lock and stay awake."),
        ("Fetch the URL over the Internet.", "Download the address from the API."),
        ("It rose by 15%.", "The rise was 15 percent."),
        ("Install Docker first.", "Download Docker first."),
        ("Researchers said so.", "Scientists said as much."),
        ("# Main Findings\n\n**Key Point:** It works.", "# Chief Results\n\n**Central Idea:** Things go well."),
        ("It uses AI to sort.", "It sorts by artificial intelligence."),
        ("Die Firma hat den Preis der Ware erhöht.", "Das Unternehmen verlangt für das Produkt mehr Geld."),
        ("The tag `<|im_end|>` ends a turn.", "A turn ends at `<|im_end|>`."),
    ],
)
def test_a_faithful_rewording_keeps_its_units_and_names(original, rewrite):
    assert not kinds(original, rewrite)


def test_names_can_be_left_unchecked():
    assert not kinds("We buy from Norvik.", "Our supplier is Baltra.", replace(SPANS_ONLY, protect_names=False))


def test_a_changed_unit_is_shown_with_its_number():
    defects = check("Take 5 mg twice.", "Twice, take 5 g.", SPANS_ONLY).defects
    assert [(d.case, d.values["span"]) for d in defects] == [("missing", "5 mg"), ("added", "5 g")]
