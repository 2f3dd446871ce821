"""From one review to its passes, and from their log-probabilities to its scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from selfcond.errors import RowError
from selfcond.method import beyond, estimator, pieces
from selfcond.method.estimator import LogProbs
from selfcond.method.families import Material
from selfcond.method.hints import Method
from selfcond.method.pieces import Branch, Target


class Draws(NamedTuple):
    """One method's hints for one review, and the pass that each leads to."""

    method: Method
    hints: list[str]
    branches: list[Branch]


class Opening(NamedTuple):
    """The start of a review, which a `beyond` method reads again without the paper."""

    method: Method
    branch: Branch


@dataclass(frozen=True)
class Passes:
    """A review's baseline pass, and the draws that can be made before it."""

    target: Target
    baseline: Branch
    early: list[Draws]
    late: list[Method]  # they choose their hints from the baseline
    openings: list[Opening]

    def branches(self) -> list[Branch]:
        return [self.baseline, *(branch for draws in self.early for branch in draws.branches)]


def draw(method: Method, review: Material, seed: int, room: int | None) -> Draws:
    """`room` is what the context leaves of the model's window. A hint is never cut to fit."""
    hints = method.hints(review, seed)
    branches = [Branch(pieces.bridge(review.tokenizer, hint), review.target.ids) for hint in hints]
    for branch in branches:
        require_room(branch, room)
    return Draws(method, hints, branches)


def opening(method: Method, baseline: Branch, target: Target) -> Opening:
    return Opening(method, Branch(baseline.bridge, beyond.opening_ids(target, int(method.options["opening"]))))


def require_room(branch: Branch, room: int | None) -> None:
    if room is not None and (excess := len(branch.bridge) + len(branch.target) - room) > 0:
        raise RowError("too_long", f"A pass is {excess:,} tokens over the model's window. Lower a token limit.")


def measure(target: Target, draws: Draws, baseline: LogProbs, scored: Iterator[LogProbs]) -> dict[str, Any]:
    """Take the draws' log-probabilities from `scored`, and return the result's columns."""
    hinted: Sequence[LogProbs] = list(islice(scored, len(draws.branches)))
    gains = [draws.method.family.gain(baseline, logprobs) for logprobs in hinted]
    return _columns(target, baseline, gains) | {"hints": draws.hints, "hint_logprobs": hinted}


def measure_beyond(target: Target, method: Method, baseline: LogProbs, paperless: LogProbs) -> dict[str, Any]:
    _require_finite(baseline, paperless)  # The cap would hide an infinity.
    parts = beyond.token_scores(target, baseline, paperless, int(method.options["cap"]))
    return _columns(target, baseline, [parts.mean()]) | {"paperless_logprobs": paperless, "token_scores": parts}


def _require_finite(*values: ArrayLike) -> None:
    if not all(np.isfinite(each).all() for each in values):
        raise RowError("not_finite", "The model gave a log-probability that is not a number. Try another --dtype.")


def _columns(target: Target, baseline: LogProbs, gains: list[float]) -> dict[str, Any]:
    _require_finite(gains)
    return {
        "score": estimator.score(gains),
        "score_stderr": estimator.standard_error(gains),
        "draw_scores": gains,
        "base_logprob": float(baseline.mean(dtype=np.float64)),
        "review_words": len(target.review.split()),
        "review_tokens": len(target.ids),
        "review_truncated": target.truncated,
        "review": target.review,
        "token_ends": target.ends,
        "base_logprobs": baseline,
    }
