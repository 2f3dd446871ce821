"""This module lets `layer.cpp` stand in for a model's layers, on both sides of their attention."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from selfcond.proxy.native.compiling import address, library, require_float32_on_cpu

_ARCHITECTURES = ("llama", "mistral", "qwen2", "qwen3")
_SLICE = 32
_LEAVING = ("self_attn.o_proj", "post_attention_layernorm", "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj")


class _Heads(ctypes.Structure):
    _fields_ = [
        ("count", ctypes.c_long),
        *((name, ctypes.c_void_p) for name in ("weight", "bias", "norm", "cos", "sin", "output")),
    ]


def forwards(model: PreTrainedModel) -> dict[nn.Module, Callable]:
    """Give a replacement for each layer that is of Llama's kind. Any other keeps its own code."""
    if model.config.model_type not in _ARCHITECTURES or model.config.hidden_act != "silu":
        return {}
    layers = model.base_model.get_submodule("layers").children()
    return {layer: partial(_forward, layer) for layer in layers if _fits(layer)}


def _fits(layer: Any) -> bool:
    projections = [module for name, module in layer.named_modules() if name.endswith("_proj")]
    return (
        all(type(it) is nn.Linear and it.weight.is_contiguous() for it in projections)
        and all(it.bias is None for it in (layer.self_attn.o_proj, layer.mlp.down_proj))
        and all(width % _SLICE == 0 for width in layer.mlp.down_proj.weight.shape)
        and layer.self_attn.head_dim % 4 == 0
    )


def _forward(
    layer: Any, states: Tensor, position_embeddings: tuple[Tensor, Tensor], attention: Callable, **_: Any
) -> Tensor:
    """Run a layer on states of [1, tokens, width]. `attention` is one of those in `proxy/attention.py`."""
    require_float32_on_cpu(states, *position_embeddings, *layer.parameters())
    states, cos, sin = (it.contiguous() for it in (states, *position_embeddings))
    own, work = layer.self_attn, (ctypes.c_long(states.shape[1]), torch.get_num_threads())
    heads, recipes = zip(
        _heads(own, "q", states, cos, sin), _heads(own, "k", states, cos, sin), _heads(own, "v", states), strict=True
    )
    _kernel(own).enter(address(states), address(layer.input_layernorm.weight), *recipes, *work)
    attended, output = attention(own, *heads, own.scaling).contiguous(), torch.empty_like(states)
    weights = [layer.get_parameter(f"{it}.weight") for it in _LEAVING]
    _kernel(own).leave(*map(address, [states, attended, *weights, output]), *work)
    return output


def _heads(
    own: Any, kind: str, states: Tensor, cos: Tensor | None = None, sin: Tensor | None = None
) -> tuple[Tensor, _Heads]:
    """Give room for the queries, keys or values, as [tokens, heads, width], and tell the kernel how to fill it."""
    linear, norm = getattr(own, f"{kind}_proj"), getattr(own, f"{kind}_norm", None)
    output = states.new_empty(linear.out_features // own.head_dim, states.shape[1], own.head_dim)
    steps = linear.weight, linear.bias, norm and norm.weight, cos, sin
    return output.transpose(0, 1), _Heads(len(output), *map(address, steps), address(output))


def _kernel(own: Any) -> ctypes.CDLL:
    return library(
        "layer",
        WIDTH=own.config.hidden_size,
        INNER=own.config.intermediate_size,
        HEADS=own.config.num_attention_heads,
        HEAD=own.head_dim,
        EPSILON=own.config.rms_norm_eps,
        SLICE=_SLICE,
    )
