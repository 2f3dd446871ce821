"""Many branches attend to one stored prefix, inside transformers' own models.

A softmax over two sets of keys equals the two softmaxes, weighted by their sums. So all branches attend to the
prefix in one call, each attends to itself in another, and the two merge exactly (Juravsky et al., "Hydragen").
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor
from torch.nn import Module
from transformers import AttentionInterface, PreTrainedConfig, PreTrainedModel

from selfcond.proxy import buckets, fusing, kernels
from selfcond.proxy.kernels import Attended, Merge
from selfcond.proxy.native import attention as native
from selfcond.proxy.packing import Segments
from selfcond.proxy.speedups import Speedup

# Architectures whose layers mix tokens by plain causal attention alone, and whose logits are the plain head's.
# The tests hold each against the literal engine.
SERVED = (
    *("gemma", "gpt2", "gpt_neox", "llama", "mistral", "mixtral"),
    *("olmo2", "phi3", "qwen2", "qwen3", "qwen3_moe", "smollm3"),
)
_FIXED_POSITIONS = ("default", "linear", "llama3", "yarn")
_NAME = "selfcond_shared_prefix"

Prefix: TypeAlias = dict[Module, tuple[Tensor, Tensor]]  # a context's keys and values, by attention layer
Attention: TypeAlias = Callable[[Module, Tensor, Tensor, Tensor, float], Tensor]  # with the shapes of kernels.py


class PrefixFilled(Exception):
    """This ends a pass whose keys and values are all stored."""


@dataclass(frozen=True, eq=False, repr=False)
class Filling:
    """A piece of a context attends to itself and to the earlier pieces. The keys and values of both fill `prefix`."""

    earlier: Prefix  # It is emptied layer by layer, so that memory never holds the context twice.
    prefix: Prefix
    layers: int
    speedups: Speedup

    def __call__(self, layer: Module, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        earlier = self.earlier.pop(layer, (key[:0], value[:0]))
        self.prefix[layer] = keys, values = kernels.stored(earlier[0], key), kernels.stored(earlier[1], value)
        if len(self.prefix) == self.layers and Speedup.LIGHT_LAST_LAYER in self.speedups:
            raise PrefixFilled
        chosen, n = _Kernels.of(self.speedups), len(earlier[0])
        own = chosen.causal(query, keys[n:], values[n:], scale)
        return (chosen.merge(own, chosen.across(query, *earlier, scale)) if n else own)[0]


@dataclass(frozen=True, eq=False, repr=False)
class Branching:
    """Each pass of a pack attends to itself. The branches, which come first, attend to the prefix too."""

    prefix: Prefix
    segments: Segments
    branch_tokens: int
    speedups: Speedup

    def __call__(self, layer: Module, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        chosen = _Kernels.of(self.speedups)
        output, lse = chosen.within(query, key, value, scale, self.segments)
        if n := self.branch_tokens:
            chosen.merge((output[:n], lse[:n]), chosen.across(query[:n], *self.prefix[layer], scale))
        return output


class _Kernels(NamedTuple):
    causal: Callable[..., Attended]
    within: Callable[..., Attended]
    across: Callable[..., Attended]
    merge: Merge

    @classmethod
    def of(cls, speedups: Speedup) -> "_Kernels":
        merge = fusing.merge if Speedup.FUSED in speedups else kernels.merge
        if Speedup.CUDNN in speedups:
            return cls(
                partial(buckets.causal, merge=merge), kernels.within, partial(buckets.across, merge=merge), merge
            )
        if Speedup.CPU_ATTENTION in speedups:
            return cls(partial(native.attend, causal=True), native.within, partial(native.attend, causal=False), merge)
        return cls(partial(kernels.one_sequence, causal=True), kernels.within, kernels.across, merge)


def obstacle(config: PreTrainedConfig) -> str | None:
    """Say why the split would not be exact for this model, if it would not."""
    if config.model_type not in SERVED:
        return f"the {config.model_type} architecture is not among those that it serves"
    if getattr(config, "sliding_window", None):
        return "the model attends through a sliding window"
    if (getattr(config, "rope_parameters", None) or {}).get("rope_type", "default") not in _FIXED_POSITIONS:
        return "the model's position scaling changes with length"
    return None


@contextmanager
def shared_prefix(model: PreTrainedModel) -> Iterator[None]:
    """Inside, the model takes an `attention` as an argument. Outside, it is as it was."""
    AttentionInterface.register(_NAME, _attend)
    usual, model.config._attn_implementation = model.config._attn_implementation, _NAME
    try:
        yield
    finally:
        model.config._attn_implementation = usual


@torch.compiler.disable  # A compiled layer then knows nothing of packs, and serves them all.
def _attend(
    layer: Module, query: Tensor, key: Tensor, value: Tensor, _: None, attention: Attention, scaling: float, **__: Any
) -> tuple[Tensor, None]:
    query, key, value = (tensor[0].transpose(0, 1) for tensor in (query, key, value))  # from [1, heads, tokens, width]
    return attention(layer, query, key, value, scaling)[None].contiguous(), None
