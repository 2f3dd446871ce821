"""The choice of the fastest engine that is right for a model."""

from collections.abc import Callable

import numpy as np
import torch
from transformers import PreTrainedModel

from selfcond.method.estimator import gain
from selfcond.method.pieces import Context
from selfcond.method.requests import Engine, Request
from selfcond.proxy.attention import obstacle
from selfcond.proxy.literal import LiteralEngine
from selfcond.proxy.shared import SharedPrefixEngine


def choose_engine(model: PreTrainedModel, warn: Callable[[str], None]) -> Engine:
    reason = obstacle(model.config)
    if reason is None:
        fast = SharedPrefixEngine(model)
        reason = _disagreement(fast, LiteralEngine(model))
        if reason is None:
            return fast
    warn(f"The fast engine is off, because {reason}. Whole passes give the same scores, several times slower.")
    return LiteralEngine(model)


def _disagreement(fast: SharedPrefixEngine, literal: LiteralEngine) -> str | None:
    """Try both on a small input, on this very device. Branches repeat one target, so a leak between them shows."""
    random, vocabulary = np.random.default_rng(0), literal.model.config.vocab_size
    context, hint, target = (tuple(random.integers(vocabulary, size=n).tolist()) for n in (40, 9, 48))
    requests = [Request(Context(context), bridge, target) for bridge in (hint[:2], hint + target[::3], hint[:5])]
    expected = list(literal.score(requests))
    try:
        found = list(fast.score(requests))
    except (RuntimeError, TypeError) as error:
        return f"it failed here ({str(error).splitlines()[0]})"
    gains = np.max([abs(gain(found[0], a) - gain(expected[0], b)) for a, b in zip(found, expected, strict=True)])
    tokens = np.abs(np.subtract(found, expected)).mean()
    rounding = 1e-3 if literal.model.dtype == torch.float32 else 0.15
    if gains <= rounding / 2 and tokens <= rounding:
        return None
    return f"it differs from whole passes on a test input, by {gains:.3f} in a gain and {tokens:.3f} a token"
