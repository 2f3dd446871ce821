"""Each request attends to its own part of transformers' paged cache, on any device.

Unless the flash-attn package is there, transformers lets every query meet the keys of all requests, and masks most of
them out. That takes time in the square of the batch's size, and is slower than padding.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import Module
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention as attention
from torch.utils.hooks import RemovableHandle
from transformers import AttentionInterface, PreTrainedModel

from selfcond.proxy.native import paged
from selfcond.proxy.speedups import suits_our_kernels

PAGE = 32  # tokens
_NAME = "selfcond_flash_paged"  # transformers builds no mask for an attention with "flash" in its name.
# Pages are copied side by side before they are read. On a CPU, that copy should stay in the processor's cache.
_GROUP_TOKENS = {"cpu": 1024, "cuda": 2**19}
_LEAST_FILL = 0.7


class _Group(NamedTuple):
    """These requests are of like length, and are decoded in one call."""

    rows: slice  # in order of length
    pages: Tensor  # [requests × pages]
    mask: Tensor  # [requests, 1, 1, pages × PAGE]


class _Decoding:
    """In this step, each request has one new token, and `table` lists its pages."""

    def __init__(self, positions: Tensor, table: Tensor, dtype: torch.dtype, is_native: bool) -> None:
        table, positions = table.long().clamp(min=0), positions.long()
        self._slots = table.gather(1, positions[:, None] // PAGE)[:, 0], positions % PAGE
        self._attend: Callable[..., Tensor] = (
            partial(paged.attend, table=table, positions=positions) if is_native else _InGroups(positions, table, dtype)
        )

    def __call__(self, query: Tensor, key: Tensor, value: Tensor, scale: float, layer: dict[str, Any]) -> Tensor:
        caches = layer["k_cache"], layer["v_cache"]  # [pages, PAGE, key heads, width]
        for cache, new in zip(caches, (key, value), strict=True):
            cache[self._slots] = new[0].transpose(0, 1)
        return self._attend(query[0].transpose(0, 1), *caches, scale=scale)


class _InGroups:
    """This does what `paged.attend` does, with torch's own operators."""

    def __init__(self, positions: Tensor, table: Tensor, dtype: torch.dtype) -> None:
        positions, self._order = positions.sort(descending=True)
        self._places, self._groups = self._order.argsort(), []
        for rows, width in _alike(positions.tolist(), _GROUP_TOKENS[table.device.type]):
            is_padding = torch.arange(width * PAGE, device=table.device) > positions[rows, None, None, None]
            mask = torch.zeros_like(is_padding, dtype=dtype).masked_fill_(is_padding, -torch.inf)
            self._groups.append(_Group(rows, table[self._order[rows], :width].flatten(), mask))

    def __call__(self, query: Tensor, *caches: Tensor, scale: float) -> Tensor:
        # The heads that share a key head take the place of tokens, so that no key is repeated.
        queries, outputs = query[self._order].unflatten(1, (caches[0].shape[2], -1)), []
        for rows, pages, mask in self._groups:
            shape = len(mask), -1, *caches[0].shape[2:]
            keys, values = (cache.index_select(0, pages).view(shape).transpose(1, 2) for cache in caches)
            outputs.append(attention(queries[rows], keys, values, mask, scale=scale))
        return torch.cat(outputs).flatten(1, 2)[self._places]


class _Reading:
    """In this step, some requests read their prompts. transformers has laid each request's keys end to end."""

    def __init__(self, query_ends: list[int], key_ends: list[int]) -> None:
        self._spans = list(zip(pairwise(query_ends), pairwise(key_ends), strict=True))

    def __call__(self, query: Tensor, key: Tensor, value: Tensor, scale: float, _: dict[str, Any]) -> Tensor:
        outputs = [
            _causal(query[:, :, slice(*new)], key[:, :, slice(*seen)], value[:, :, slice(*seen)], scale)
            for new, seen in self._spans
        ]
        return torch.cat([output[0].transpose(0, 1) for output in outputs])


def install(model: PreTrainedModel) -> RemovableHandle:
    """Give the model this attention. Each step is planned once, by a hook, for all the layers."""
    AttentionInterface.register(_NAME, _attend)
    model.config._attn_implementation = _NAME
    is_native = suits_our_kernels(model.device.type, str(model.dtype).removeprefix("torch."))
    return model.register_forward_pre_hook(partial(_plan, is_native), with_kwargs=True)


def _plan(is_native: bool, model: Any, arguments: tuple, given: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
    step: _Decoding | _Reading
    if given.get("block_table") is not None:
        step = _Decoding(given["position_ids"][0], given["block_table"][0], model.dtype, is_native)
    elif "cu_seq_lens_q" in given:
        step = _Reading(given["cu_seq_lens_q"].tolist(), given["cu_seq_lens_k"]["full_attention"].tolist())
    else:  # a whole pass over one text
        step = _Reading(*[[0, given["input_ids"].shape[1]]] * 2)
    return arguments, given | {"step": step}


def _attend(
    module: Module, query: Tensor, key: Tensor, value: Tensor, _: None, step: Any, scaling: float, **layer: Any
) -> tuple[Tensor, None]:
    """Take [1, heads, tokens, width], and give [1, tokens, heads, width]."""
    return step(query, key, value, scaling, layer)[None], None


def _causal(query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
    """The queries are those of the last keys."""
    sharing = query.shape[1] // key.shape[1]
    if query.shape[2] == 1:
        return attention(query[:, :, 0].unflatten(1, (-1, sharing)), key, value, scale=scale).reshape(query.shape)
    key, value = (it.repeat_interleave(sharing, dim=1) for it in (key, value))
    return attention(query, key, value, causal_lower_right(query.shape[2], key.shape[2]), scale=scale)


def _alike(positions: list[int], most_tokens: int) -> Iterator[tuple[slice, int]]:
    """Divide requests, the longest first, into groups that need little padding. Give each with its width in pages."""
    widths, start = [position // PAGE + 1 for position in positions], 0
    for end, width in enumerate([*widths[1:], 0], start=1):
        if width < _LEAST_FILL * widths[start] or (end - start + 1) * widths[start] * PAGE > most_tokens:
            yield slice(start, end), widths[start]
            start = end
