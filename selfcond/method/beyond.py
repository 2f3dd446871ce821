"""The `beyond` score: what the paper leaves to be told in a review, less what it gives away.

The first term is the gain that a perfect hint would bring, so it needs no hinted pass and no draw. The second is the
gain from the paper itself, which shows only in the opening: later on, the review has told the model the paper's terms.
"""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from selfcond.method.pieces import Ids, Target
from selfcond.method.requests import LogProbs, Request
from selfcond.method.score import Answer, Captions, Case, Measurement


@dataclass(frozen=True)
class Beyond:
    name: str
    cap: int
    opening: int

    captions: ClassVar = Captions(
        key="Blue marks words that the model did not expect, though it had read the paper. Orange marks words of the "
        "opening that the paper gave away. Stop words and punctuation do not count.",
        formula="The model reads the paper and the instruction, and then the review. It then reads the review's "
        "opening again, without the paper. The score is the mean surprisal of the review's content tokens, less the "
        "mean rise in log-probability that the paper brings to those of the opening. No token counts for more than "
        "the method's cap in either mean.",
        curves={"With paper": "base_logprobs", "Without paper": "paperless_logprobs"},
    )

    def requests(self, case: Case, answers: Sequence[Answer]) -> list[Request]:
        if answers:
            return []
        baseline = case.request()
        return [baseline, Request(case.paperless, baseline.bridge, opening_ids(case.target, self.opening))]

    def reduce(self, case: Case, answers: Sequence[Answer]) -> Measurement:
        baseline, paperless = (answer.logprobs for answer in answers)
        parts = token_scores(case.target, baseline, paperless, self.cap, self.cap)
        return Measurement(float(parts.mean()), baseline, token_scores=parts, paperless_logprobs=paperless)


def content_tokens(target: Target) -> NDArray[np.intp]:
    """The positions of tokens that carry content: stop words, punctuation and layout are what polishing changes.

    A review with no such token counts all of its own.
    """
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    is_content = np.zeros(len(target.review) + 1, bool)  # Of a token, by where it ends.
    for word in re.finditer(r"\S+", target.review):
        if word[0].lower().strip(string.punctuation) not in ENGLISH_STOP_WORDS:
            is_content[word.start() + 1 : word.end() + 1] = [character.isalnum() for character in word[0]]
    found = np.flatnonzero(is_content[target.ends])
    return found if len(found) else np.arange(len(target.ids))


def opening_ids(target: Target, opening: int) -> Ids:
    """The review as far as its first `opening` content tokens reach."""
    return target.ids[: content_tokens(target)[:opening][-1] + 1]


def token_scores(
    target: Target, baseline: LogProbs, paperless: LogProbs, cap: int, gain_cap: int
) -> NDArray[np.float64]:
    """Each token's part in the score, which is their mean. `paperless` covers the opening.

    The caps keep a few rare words, or a few copied from the paper, from deciding the score.
    """
    content = content_tokens(target)
    opening = content[content < len(paperless)]
    with_paper = baseline.astype(np.float64)
    parts = np.zeros(len(baseline))
    parts[content] = np.minimum(-with_paper[content], cap) / len(content)
    parts[opening] -= np.clip(with_paper[opening] - paperless[opening], -gain_cap, gain_cap) / len(opening)
    return parts * len(baseline)
