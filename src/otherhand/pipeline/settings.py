"""The analysis that a study asks for."""

from otherhand.analysis.settings import Settings
from otherhand.study.schema import Study


def settings_of(study: Study) -> Settings:
    hands = study.rewrite.writers if study.rewrite else ()
    return Settings(hands=hands, recusal=study.judge.recusal, seed=study.seed, **dict(study.analysis))
