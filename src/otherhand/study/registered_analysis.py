"""The analysis that a study registers."""

from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.class_model import Assumed
from otherhand.analysis.swap.looks import Looks
from otherhand.study.schema.study_file import Study


def settings_of(study: Study) -> Settings:
    analysis = study.analysis
    return Settings(
        hands=study.rewrite.writers if study.rewrite else (),
        recusal=study.judge.recusal,
        seed=study.seed,
        looks=Looks(**analysis.looks.model_dump(), await_slopes=study.procedure > 1) if analysis.looks else None,
        assumed=Assumed(**analysis.power.model_dump(include={"effect", "noise", "base"})).on_scale(
            len(study.judge.scale)
        ),
        **analysis.model_dump(exclude={"looks", "power"}),
    )
