"""A model gets the fastest engine that proves right for it."""

from collections.abc import Callable

from transformers import PreTrainedModel

from selfcond.proxy.attention import obstacle
from selfcond.proxy.literal import LiteralEngine
from selfcond.proxy.shared import SharedPrefixEngine
from selfcond.proxy.speedups import NATIVE, PLAIN, Speedup, spelled, usual
from selfcond.proxy.trial import Encode, Trial

_NEEDS = {Speedup.FUSED: " It needs g++ and Python's headers.", **dict.fromkeys(NATIVE, " It needs g++.")}


def choose_engine(
    model: PreTrainedModel, warn: Callable[[str], None], encode: Encode = str.encode, speedups: Speedup | None = None
) -> LiteralEngine | SharedPrefixEngine:
    """Build the engine, with those of the speed-ups that pass the trial. By default they are the usual ones.

    `encode` is the model's tokenizer. Random weights have none, and read bytes.
    """
    if reason := obstacle(model.config) or (trial := Trial(model, encode)).fault(PLAIN):
        warn(f"The fast engine is off, because {reason}. Whole passes give the same scores, several times slower.")
        return LiteralEngine(model)
    if speedups is None:
        speedups = usual(model.device.type, str(model.dtype).removeprefix("torch."))
    if speedups and trial.fault(speedups):
        speedups = _sound_ones(trial, speedups, warn)
    return SharedPrefixEngine(model, speedups)


def _sound_ones(trial: Trial, speedups: Speedup, warn: Callable[[str], None]) -> Speedup:
    """Add one speed-up at a time, and leave out each that brings a fault."""
    kept = PLAIN
    for speedup in speedups:
        if reason := trial.fault(kept | speedup):
            needs = _NEEDS.get(speedup, "")
            warn(f"The speed-up {spelled(speedup)} is off, because {reason}.{needs} Scores are the same without it.")
        else:
            kept |= speedup
    return kept
