import pytest

from otherhand.fidelity.chatter import without_chatter

ORIGINAL = "The bridge was closed in May.\n\nIt opened again in June."
REWRITE = "In May they shut the bridge.\n\nJune saw it reopen."


@pytest.mark.parametrize(
    "reply",
    [
        "Here is the rewritten text:\n\n{}",
        "Here is the rewritten text\n\n{}",
        "Sure! Here’s a reworded version of the passage, with the numbers kept: {}",
        "Here's the text in my own words.\n{}",
        "Certainly!\n\nHere you go:\n\n---\n\n{}\n\n---\n\nLet me know if you would like any changes!",
        "Of course.\n\n{}",
        "**Rewritten text:**\n{}",
        "## Paraphrase\n\n{}",
        "I've rewritten the text as you asked.\n\n{}",
        "Okay, I've reworded it below.\n{}",
        "I've reworded it below: {}",
        "Done, and here it is rephrased for you!\n\n{}",
        "{}\n\n(Note: all numbers were kept.)",
        "Voici le texte réécrit :\n\n{}",
        "{}\n\nI hope this helps.",
        "{} Let me know if that works.",
        "{}\n\n(Note: all numbers were preserved.)",
        "{}\n\nThis rewrite keeps the meaning.",
        "<text>\n{}\n</text>",
        "All done.\n<text>\n{}\n</text>\nEnjoy.",
        "```markdown\n{}\n```",
        '"{}"',
    ],
)
def test_remarks_and_wrappers_are_removed(reply):
    assert without_chatter(reply.format(REWRITE), ORIGINAL) == REWRITE


@pytest.mark.parametrize(
    ("original", "rewrite"),
    [
        ("Three tips follow:\n\n- rest", "Here are three tips:\n\n- relax"),
        ("Put another way: no dogs.", "To rephrase the rule: dogs stay out."),
        ("Happy to help! Boil it.", "Sure! Bring it to the boil."),
        ("The amended plan has a flaw: cost.", "The revised plan is flawed: it is dear."),
        ("Here is my rewrite of the poem:\n\nRoses.", "Here is the reworded text of the poem:\n\nFlowers."),
        ("This is your letter:\n\nDear Sam.", "Here is your draft:\n\nHello Sam."),
        ("It is done. Tell me if you need more.", "That is all. Let me know if you want more."),
        ("It is done.\n\nGood luck!", "That is all.\n\nI hope this helps!"),
        ("```\na\n```\n\nor\n\n```\nb\n```", "```\na\n```\n\nelse\n\n```\nb\n```"),
        ('"Go," she said, "now"', '"Go," she cried, "now"'),
        ("Put it in <text> tags.", "Use <text> tags for it."),
        ("    code\n\nIt runs.", "    code\n\nThat works."),
    ],
)
def test_the_rewording_of_the_originals_own_words_is_kept(original, rewrite):
    assert without_chatter(rewrite, original) == rewrite
