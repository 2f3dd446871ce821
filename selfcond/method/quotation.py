"""The sentences of a review that repeat its paper."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from selfcond.method.salience import sentence_spans
from selfcond.method.score import Case

RUN = 4  # words
_WORD = re.compile(r"[^\W_]+")


def quoted_tokens(case: Case, ratio: Fraction) -> NDArray[np.bool_]:
    """For each token, whether at least `ratio` of its sentence's words lie in runs that the context has too."""
    known = _runs_in(case.tokenizer.decode(case.context.ids))
    words, spans = case.words, sentence_spans(case.target.review)
    is_quoted = np.array([_share(" ".join(words[span]), known) >= ratio for span in spans])
    word_ends = [word.end() for word in re.finditer(r"\S+", case.target.review)]
    return is_quoted[np.searchsorted([word_ends[span.stop - 1] for span in spans[:-1]], case.target.ends)]


def _share(sentence: str, known: frozenset[tuple[str, ...]]) -> Fraction:
    words = _WORD.findall(sentence.lower())
    covered = {start + n for start, run in enumerate(_runs(words)) if run in known for n in range(RUN)}
    return Fraction(len(covered), len(words) or 1)


@lru_cache(maxsize=1)  # A paper's reviews come one after another.
def _runs_in(context: str) -> frozenset[tuple[str, ...]]:
    return frozenset(_runs(_WORD.findall(context.lower())))


def _runs(words: Sequence[str]) -> list[tuple[str, ...]]:
    return list(zip(*(words[n:] for n in range(RUN)), strict=False))
