"""A scorer for Inspect that rotates its graders. Inspect loads this module as the extension `otherhand`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from inspect_ai.model import Model, get_model
from inspect_ai.scorer import Score, Scorer, Target, accuracy, model_graded_qa, scorer, stderr
from inspect_ai.solver import TaskState
from inspect_ai.util import collect

from otherhand.records.rotation import OVERLAP, judges_of


@scorer(metrics=[accuracy(), stderr()])  # type: ignore[untyped-decorator]
def rotating_graders(
    models: Sequence[str | Model],
    overlap: float = OVERLAP,
    grade_with: Callable[..., Scorer] = model_graded_qa,
    family: Mapping[str, str] | None = None,
    seed: int = 0,
    **options: Any,
) -> Scorer:
    """Grade each sample with one of `models`, chosen by its id so that the families share the samples equally.

    A sample has the same grader in every run and epoch, so models that are compared meet the same grader on it. A share
    `overlap` of the samples is also read by the other graders, which lets `otherhand audit` estimate each family's
    preference for its own. Their grades go into the score's metadata, and do not change the score.

    `grade_with` makes the scorer of one grader, from `model=` and `options`. `family` and `seed` are as for `assign`.
    """
    named = {str(model): model for model in ([models] if isinstance(models, str) else models)}
    judges_of(0, list(named), overlap)  # Refuse bad settings before any answer is paid for.
    graders = {name: grade_with(model=model, **options) for name, model in named.items()}

    async def score(state: TaskState, target: Target) -> Score | None:
        names = judges_of(state.sample_id, list(named), overlap, family=family, seed=seed)
        scores = await collect(*(graders[name](state, target) for name in names))
        if scores[0] is None:
            return None
        # NaN, Inspect's mark for a reply without a grade, is the only value that differs from itself.
        votes = [each.value if each and each.value == each.value else None for each in scores]
        panel = {"votes": votes, "models": [str(get_model(named[name])) for name in names]}
        return scores[0].model_copy(update={"metadata": {**(scores[0].metadata or {}), "panel": panel}})

    return score
