"""What a column's name and first values suggest that it holds."""

import re

from otherhand.readers.options import ReadOptions
from otherhand.readers.spellings import PLAIN_WORDS, typed_score
from otherhand.readers.tables.roles import RANK_NAMES, among, words_in
from otherhand.readers.tables.table import RawTable

SCORE_WORD = re.compile(r"^(scores?|ratings?|grades?|ranks?)[\W_]+|[\W_]+(score|rating|grade|rank)$", re.IGNORECASE)
VERDICT_WORD = re.compile(r"[\W_]+(verdict|vote|winner|label|pass|choice|preference)$", re.IGNORECASE)
_MEASURES = re.compile(
    r"conf(idence)?|certainty|(log)?probs?|probability|tokens?|cost|price|usd|latency|time|seconds|ms|duration|length"
    r"|len|chars|words|count|temp(erature)?|seed|attempts?|retries|std|sd|se|variance|weight|perplexity|difficulty"
)
_CRITERIA = re.compile(
    r"\w+(ness|bility)|accuracy|adequacy|adherence|clarity|coherence|cohesion|complexity|consistency|content|coverage"
    r"|creativity|depth|detail|empathy|engagement|factuality|fluency|following|format(ting)?|grammar|harm|honesty"
    r"|humou?r|insight|logic|novelty|organi[sz]ation|originality|overall|quality|reasoning|relevanc[ey]|rigou?r|safety"
    r"|specificity|structure|style|substance|tone|toxicity|verbosity"
)


def could_be_scores(table: RawTable, column: str, options: ReadOptions) -> bool:
    return top_score(table, column, options) is not None


def top_score(table: RawTable, column: str, options: ReadOptions) -> float | None:
    """The highest of a column's first values, if most of them could be scores. Zero if they are words."""
    counts = table.head[column].drop_nulls().str.strip_chars().str.to_lowercase().alias("cell").value_counts()
    labels = {label.lower() for label in options.scale.labels} if options.scale else PLAIN_WORDS
    numbers = [(typed.number, times) for cell, times in counts.rows() if (typed := typed_score(cell))]
    half = counts["count"].sum() / 2
    if sum(times for _, times in numbers) > half:
        return max(numbers)[0]
    return 0.0 if sum(times for cell, times in counts.rows() if cell in labels) > half else None


def is_measure(column: str) -> bool:
    return any(map(_MEASURES.fullmatch, words_in(column)))


def is_score(column: str) -> bool:
    """Whether the name says that the column holds a score or a criterion."""
    words = words_in(column)
    return bool(words and not is_measure(column) and (SCORE_WORD.search(column) or _CRITERIA.fullmatch(words[-1])))


def is_classes(table: RawTable, column: str) -> bool:
    values = table.head[column].drop_nulls().unique()
    return 1 < len(values) <= 7 and bool((values.str.len_chars() <= 30).all())


def is_rank(column: str) -> bool:
    """Whether a column's name says that it holds ranks."""
    return bool(among(words_in(column), f"{RANK_NAMES} position"))
