import pytest

from otherhand.readers.logs.rubrics import stated_scale, without_reply_form

TASK = "Rate how clear it is."


@pytest.mark.parametrize(
    "prompt",
    [
        f'{TASK}\n\nGive back just this JSON: {{"mark": number, "why": text}}',
        f'{TASK} Respond in the following format:\n```json\n{{\n  "reason": "...",\n  "score": 3\n}}\n```',
        f"{TASK} End with VERDICT: C or VERDICT: I.",
        f'{TASK} Use this form: "Rating: [[5]]".',
        f"{TASK} Put it in <score></score>. Output only the number.",
        f"{TASK} First, write out your reasoning step by step. Then, end with 'GRADE: C'.",
        "Think step by step, and then rate how clear it is.",
        "Rate how clear it is, and reply in JSON.",
        'Rate how clear it is, using {"score": N}.',
        f"Let's think step-by-step.\n{TASK}",
    ],
)
def test_reply_forms_and_requests_for_reasoning_are_cut(prompt):
    rubric, cut = without_reply_form(prompt)
    assert rubric == TASK
    assert cut


@pytest.mark.parametrize(
    "criterion",
    [
        "The answer explains the method step by step.",
        "Output is valid JSON with a name and an age.",
        "Take off 2 if it does not show its work. Answers in a table format are fine.",
        "  - 5: cites a source, and answers only what was asked",
    ],
)
def test_what_the_prompt_says_about_the_texts_stays(criterion):
    assert without_reply_form(f"{TASK}\n{criterion}") == (f"{TASK}\n{criterion}", [])


@pytest.mark.parametrize(
    ("prompt", "rubric"),
    [
        ("Write GRADE: C if it cites a source, else GRADE: I.", "Write C if it cites a source, else I."),
        ('Return {"score": 1} if it rhymes, otherwise {"score": 0}.', "Return 1 if it rhymes, otherwise 0."),
    ],
)
def test_a_criterion_inside_the_form_is_kept(prompt, rubric):
    assert without_reply_form(prompt)[0] == rubric


@pytest.mark.parametrize(
    ("prompt", "scores", "steps"),
    [
        ("Mark it from 0 to 10; take off 3 for a cliche.", [6, 7], (0, 10)),
        ("Mark it as -1, -0.5, 0.5 or 1.", [0.5, 1], (-1, -0.5, 0.5, 1)),
        ("Give a rating between 1 and 5. It should be 2-4 sentences long.", [2, 4], (1, 5)),
        ("Use a scale of 1 (poor) to 7 (superb) for texts of 1-9 lines.", [2, 4], (1, 7)),
        ("Score it 0-100.", [0.4, 0.9], None),
        ("Score it from 1 to 5.", [0, 3], None),
        ("Score style 1-5 and depth 1-10.", [2, 4], None),
        ("Is it clear?", [2, 4], None),
    ],
)
def test_a_stated_scale_counts_if_it_is_the_only_one_that_the_scores_fit(prompt, scores, steps):
    found = stated_scale([prompt], scores)
    assert (found and found.steps) == steps
