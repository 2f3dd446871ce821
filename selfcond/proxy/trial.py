"""Trying an engine on this very device, before it is trusted: is it right, and is it faster?"""

import time
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from transformers import PreTrainedModel

from selfcond.method.estimator import gain
from selfcond.method.pieces import Context, Ids
from selfcond.method.requests import Engine, LogProbs, Request
from selfcond.proxy import float8
from selfcond.proxy.shared import SharedPrefixEngine
from selfcond.proxy.speedups import PLAIN, Speedup

Encode: TypeAlias = Callable[[str], Sequence[int]]

# Prose, because a model is so unsure of random ids that bfloat16's rounding alone can look like a fault.
_PAPER = (
    "We study how the order of training examples affects a small language model. Sorting them from short to long "
    "lowers the loss early in training, but the advantage is gone after two epochs. Review this paper. "
)
_REVIEW = (
    " The question is a good one, and the paper is easy to follow. However, the baseline was tuned far less carefully "
    "than the method, so the second table does not support the main claim. Please report results for several seeds."
)
PAPER_TOKENS, REVIEW_TOKENS = 8500, 600  # of a timed trial
_TIMINGS = 3


class Outcome(NamedTuple):
    answers: list[LogProbs]
    seconds: float


def sample(encode: Encode, paper_tokens: int, review_tokens: int) -> list[Request]:
    """Branches repeat one target, so a leak between them shows. The last pass has no paper."""

    def ids(text: str, count: int) -> Ids:
        return tuple(islice(cycle(encode(text)), count))

    paper, target = Context(ids(_PAPER, paper_tokens)), ids(_REVIEW, review_tokens)
    bridges = [ids("\n\nReview:", length) for length in (2, 5, 9)]
    branches = [Request(paper, bridge, target) for bridge in (*bridges, target[::3] + bridges[0])]
    return [*branches, Request(Context(paper.ids[:20]), bridges[0], target[:128])]


def difference(model: PreTrainedModel, found: Sequence[LogProbs], expected: Sequence[LogProbs]) -> str | None:
    """In words, if it is more than rounding."""
    pairs = [(a, b) for a, b in zip(found, expected, strict=True) if len(a) == len(found[0])]
    gains = np.max([abs(gain(found[0], a) - gain(expected[0], b)) for a, b in pairs])
    tokens = np.max([np.abs(a - b).mean() for a, b in zip(found, expected, strict=True)])
    rounding = 0.5 if float8.is_in(model) else 1e-3 if model.dtype == torch.float32 else 0.15
    if gains <= rounding / 2 and tokens <= rounding:
        return None
    return f"by {gains:.3f} in a gain and {tokens:.3f} a token"


def failure(error: Exception) -> str:
    return f"it failed here ({type(error).__name__}: {str(error).strip().partition(chr(10))[0]})"


def choose_speedups(model: PreTrainedModel, encode: Encode, warn: Callable[[str], None]) -> Speedup:
    """Add one at a time, and keep it if the answers stay the plain engine's and come sooner."""
    window = model.config.max_position_embeddings
    requests = sample(encode, min(PAPER_TOKENS, window // 2), min(REVIEW_TOKENS, window // 4))
    try:
        plain = timed(SharedPrefixEngine(model), requests)
    except torch.OutOfMemoryError:
        warn("The engine's speed-ups are off, because their trial does not fit in memory. Scores are the same.")
        return PLAIN
    chosen, best = PLAIN, plain.seconds
    for speedup in Speedup:
        try:
            tried = timed(SharedPrefixEngine(model, chosen | speedup), requests)
        except Exception as error:  # A compiler or a library may raise anything.
            reason = failure(error)
        else:
            wrong = difference(model, tried.answers, plain.answers)
            if not wrong and tried.seconds < best:
                chosen, best = chosen | speedup, tried.seconds
                continue
            reason = f"it changes the answers, {wrong}" if wrong else "it is no faster here"
        warn(f"The speed-up {speedup.name} is off, because {reason}. Scores are the same without it.")
    return chosen


def timed(engine: Engine, requests: Sequence[Request]) -> Outcome:
    """The best of a few runs, after one that compiles and plans."""
    seconds = []
    for _ in range(1 + _TIMINGS):
        engine.score([])  # which drops the contexts
        began = time.perf_counter()
        answers = list(engine.score(requests))
        seconds.append(time.perf_counter() - began)
    return Outcome(answers, min(seconds[1:]))
