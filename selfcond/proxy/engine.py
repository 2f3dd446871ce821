"""The choice of the fastest engine that is right for a model."""

from collections.abc import Callable

from transformers import PreTrainedModel

from selfcond.method.requests import Engine
from selfcond.proxy import trial
from selfcond.proxy.attention import obstacle
from selfcond.proxy.literal import LiteralEngine
from selfcond.proxy.shared import SharedPrefixEngine
from selfcond.proxy.speedups import ON_A_CPU


def choose_engine(model: PreTrainedModel, warn: Callable[[str], None], encode: trial.Encode = str.encode) -> Engine:
    """`encode` is the model's tokenizer. Random weights have none, and read bytes."""
    if reason := obstacle(model.config) or _disagreement(model, encode):
        warn(f"The fast engine is off, because {reason}. Whole passes give the same scores, several times slower.")
        return LiteralEngine(model)
    on_gpu = model.device.type == "cuda"
    return SharedPrefixEngine(model, trial.choose_speedups(model, encode, warn) if on_gpu else ON_A_CPU)


def _disagreement(model: PreTrainedModel, encode: trial.Encode) -> str | None:
    requests = trial.sample(encode, paper_tokens=40, review_tokens=44)
    expected = list(LiteralEngine(model).score(requests))
    try:
        found = list(SharedPrefixEngine(model, ON_A_CPU).score(requests))
    except (RuntimeError, TypeError) as error:
        return trial.failure(error)
    wrong = trial.difference(model, found, expected)
    return wrong and f"it differs from whole passes on a test input, {wrong}"
