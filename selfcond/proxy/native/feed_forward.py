"""This module lets `feed_forward.cpp` stand in for the gated feed-forward networks of a model's layers."""

import ctypes
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from transformers.activations import SiLUActivation

from selfcond.proxy.native.compiling import address, library, require_float32_on_cpu

_SLICE, _LARGEST_BLOCK = 32, 48  # as in the C++ files
_PROJECTIONS = ("gate_proj", "up_proj", "down_proj")


def forwards(model: nn.Module) -> dict[nn.Module, Callable[[Tensor], Tensor]]:
    """Give a replacement for each network of Llama's kind. Any other keeps its own code."""
    return {
        network: partial(feed_forward, *(network.get_parameter(f"{it}.weight") for it in _PROJECTIONS))
        for network in filter(_fits, model.modules())
    }


@torch.compiler.disable
def feed_forward(gate: Tensor, up: Tensor, down: Tensor, states: Tensor) -> Tensor:
    """Give down(silu(gate(states)) × up(states)). The weights are laid out as `nn.Linear` has them."""
    require_float32_on_cpu(*(given := [it.contiguous() for it in (states, gate, up, down)]))
    (inner, width), tokens = gate.shape, states.shape[:-1].numel()
    output, room = states.new_empty(states.shape), states.new_empty(tokens + _LARGEST_BLOCK, width + inner)
    library("feed_forward", WIDTH=width, INNER=inner).feed_forward(
        *map(address, [*given, output, room]), ctypes.c_long(tokens), torch.get_num_threads()
    )
    return output


def _fits(network: nn.Module) -> bool:
    projections = [getattr(network, it, None) for it in _PROJECTIONS]
    return isinstance(getattr(network, "act_fn", None), nn.SiLU | SiLUActivation) and all(
        type(it) is nn.Linear and it.bias is None and it.out_features % _SLICE == 0 for it in projections
    )
