"""torch.compile fuses the element-wise work. Lengths are symbols, so one compilation serves every pack and layer."""

from collections.abc import Callable
from functools import cache

import torch
from transformers import PreTrainedModel
from transformers.modeling_layers import GradientCheckpointingLayer as DecoderLayer

from selfcond.proxy import kernels
from selfcond.proxy.kernels import Attended

BACKEND = "inductor"


def forwards(model: PreTrainedModel) -> dict[torch.nn.Module, Callable]:
    """Give a compiled replacement for each layer."""
    return {it: _compile(it.forward) for it in model.modules() if isinstance(it, DecoderLayer)}


def merge(first: Attended, second: Attended) -> Attended:
    """Kernels differ in their strides, and each new stride would compile again."""
    (output, lse), (other, other_lse) = first, second
    return _compiled_merge()((output, lse.contiguous()), (other.contiguous(), other_lse.contiguous()))


@cache
def _compiled_merge() -> kernels.Merge:
    return _compile(kernels.merge)


def _compile(function: Callable) -> Callable:
    return torch.compile(function, dynamic=True, backend=BACKEND)
