"""The `unquoted` score: `beyond`'s two terms, on what is left of a review without its quotations of the paper.

Honest reviewers borrow their summary from the abstract. The model never reads those sentences, so they can neither
lower the score nor, by naming the paper's terms early, raise it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, compress, pairwise
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from selfcond.method import beyond
from selfcond.method.pieces import Target, bridge
from selfcond.method.quotation import quoted_tokens
from selfcond.method.requests import Request
from selfcond.method.score import Answer, Captions, Case, Measurement

CAP, GAIN_CAP = 1, 2  # nats


@dataclass(frozen=True)
class Unquoted:
    name: str
    ratio: Fraction
    opening: int

    captions: ClassVar = Captions(
        key="Blue marks words that the model did not expect, though it had read the paper. Orange marks words of the "
        "opening that the paper gave away. Sentences that repeat the paper, stop words and punctuation do not count.",
        formula="Sentences that repeat the paper are left out. The model reads the paper and the instruction, and then "
        "the rest of the review. It then reads the opening of that again, without the paper. The score is the mean "
        f"surprisal of the content tokens, each at most {CAP} nat, less the mean rise in log-probability that the "
        f"paper brings to those of the opening, each within {GAIN_CAP} nats.",
        curves=beyond.Beyond.captions.curves,
    )

    def requests(self, case: Case, answers: Sequence[Answer]) -> list[Request]:
        if answers:
            return []
        own, start = _only(case.target, self._kept(case)), bridge(case.tokenizer)
        opening = beyond.opening_ids(own, self.opening)
        return [Request(case.context, start, own.ids), Request(case.paperless, start, opening)]

    def reduce(self, case: Case, answers: Sequence[Answer]) -> Measurement:
        kept, (baseline, paperless) = self._kept(case), (answer.logprobs for answer in answers)
        parts = beyond.token_scores(_only(case.target, kept), baseline, paperless, CAP, GAIN_CAP)
        every_part = np.zeros(len(kept))
        every_part[kept] = parts / kept.mean()
        return Measurement(float(parts.mean()), _in_place(baseline, kept), every_part, _in_place(paperless, kept))

    def _kept(self, case: Case) -> NDArray[np.bool_]:
        """A review that only quotes is read whole, and so scores low."""
        quoted = quoted_tokens(case, self.ratio)
        return quoted if quoted.all() else ~quoted


def _only(target: Target, kept: NDArray[np.bool_]) -> Target:
    texts = [target.review[start:end] for start, end in compress(pairwise([0, *target.ends]), kept)]
    return Target("".join(texts), tuple(compress(target.ids, kept)), list(accumulate(map(len, texts))), False)


def _in_place(logprobs: NDArray[np.float32], kept: NDArray[np.bool_]) -> NDArray[np.float32]:
    """At their positions in the whole review, with NaN for the tokens that were not read."""
    positions = np.flatnonzero(kept)[: len(logprobs)]
    spread = np.full(len(kept) if len(logprobs) == kept.sum() else positions[-1] + 1, np.nan, np.float32)
    spread[positions] = logprobs
    return spread
