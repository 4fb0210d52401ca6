"""The writers' ranking, and whether it depends on who judges."""

from otherhand.analysis.ranking.standings import Ranking, corrected_scores, rankings

__all__ = ["Ranking", "corrected_scores", "rankings"]
