"""The analysis that a study registers."""

from dataclasses import replace

from otherhand.analysis.settings import Settings
from otherhand.analysis.swap.class_model import Assumed
from otherhand.analysis.swap.looks import Looks
from otherhand.study.schema.study_file import Study


def settings_of(study: Study) -> Settings:
    analysis = study.analysis
    looks = Looks(**analysis.looks.model_dump()) if analysis.looks else None
    if looks and study.procedure == 1:  # a stored study must stop where it did
        looks = replace(looks, await_slopes=False, futility_from=0)
    return Settings(
        hands=study.rewrite.writers if study.rewrite else (),
        recusal=study.judge.recusal,
        seed=study.seed,
        looks=looks,
        assumed=Assumed(**analysis.power.model_dump(include={"effect", "noise", "base"})).on_scale(
            len(study.judge.scale)
        ),
        **analysis.model_dump(exclude={"looks", "power"}),
    )
