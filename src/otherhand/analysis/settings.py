"""The choices that shape an analysis. With the judgments, they determine every figure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Self

from otherhand.records.results import Result
from otherhand.stats.class_model import Assumed
from otherhand.stats.looks import Looks
from otherhand.stats.signs import Test

if TYPE_CHECKING:
    from otherhand.study.schema import Study

Method = Literal["adjusted", "additive"]


@dataclass(frozen=True)
class Settings(Result):
    methods: tuple[Method, ...] = ("adjusted", "additive")
    alpha: float = 0.05
    margin: float | None = None
    """Effects within this many rating points of zero are negligible. None takes a share of the scale."""
    hands: tuple[str, ...] = ()
    """The writers of a swap, in the order A, B. Empty for any other design."""
    test: Test = "sign_flip"
    baseline: str | None = None
    dimension_sets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    result_by: tuple[str, ...] = ()
    """The judges whose scores are the result in question. Empty for all of them."""
    recusal: bool = False
    seed: int = 0
    looks: Looks | None = None
    """With looks, the judgments' `look` column says at which one, counting from 1, each item came in."""
    assumed: Assumed = field(default_factory=Assumed)
    """What a swap's stated power assumes."""

    @classmethod
    def of(cls, study: "Study") -> Self:
        """The analysis that a study registers."""
        analysis = study.analysis
        return cls(
            hands=study.rewrite.writers if study.rewrite else (),
            recusal=study.judge.recusal,
            seed=study.seed,
            looks=Looks(**analysis.looks.model_dump()) if analysis.looks else None,
            assumed=Assumed(**analysis.power.model_dump()).on_scale(len(study.judge.scale)),
            **analysis.model_dump(exclude={"looks", "power"}),
        )
