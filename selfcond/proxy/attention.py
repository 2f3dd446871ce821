"""Attention for many branches on one stored prefix, plugged into transformers' own models.

A softmax over two sets of keys equals the two softmaxes, weighted by their sums. So all branches attend to the
prefix in one call, each attends to itself in another, and the two merge exactly (Juravsky et al., "Hydragen").
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.nn import Module
from transformers import AttentionInterface, PreTrainedConfig, PreTrainedModel

from selfcond.proxy import buckets, fusing, kernels
from selfcond.proxy.kernels import Merge
from selfcond.proxy.packing import Pack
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
    """Ends a pass whose keys and values are all stored."""


@dataclass(frozen=True, eq=False, repr=False)
class Filling:
    """The attention of a context to itself, which fills its prefix."""

    prefix: Prefix
    layers: int
    speedups: Speedup

    def __call__(self, layer: Module, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        self.prefix[layer] = key, value = kernels.for_storing(key), kernels.for_storing(value)
        if len(self.prefix) == self.layers and Speedup.LIGHT_LAST_LAYER in self.speedups:
            raise PrefixFilled
        if Speedup.CUDNN in self.speedups:
            return buckets.causal(query, key, value, scale, _merge(self.speedups))[0]
        return kernels.one_sequence(query, key, value, scale, causal=True)[0]


@dataclass(frozen=True, eq=False, repr=False)
class Branching:
    """The attention of a pack: each pass to itself, and the branches to the prefix too."""

    prefix: Prefix
    pack: Pack
    speedups: Speedup

    def __call__(self, layer: Module, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        output, lse = kernels.within(query, key, value, scale, self.pack.segments)
        if n := self.pack.branch_tokens:
            merge, stored = _merge(self.speedups), self.prefix[layer]
            if Speedup.CUDNN in self.speedups:
                merge((output[:n], lse[:n]), buckets.across(query[:n], *stored, scale, merge))
            else:
                merge((output[:n], lse[:n]), kernels.across(query[:n], *stored, scale))
        return output


def obstacle(config: PreTrainedConfig) -> str | None:
    """Why the split would not be exact for this model, if it would not."""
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


def _merge(speedups: Speedup) -> Merge:
    return fusing.merge if Speedup.FUSED in speedups else kernels.merge
