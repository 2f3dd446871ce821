"""This module calls `paged.cpp`, which serves generation."""

import ctypes

import torch
from torch import Tensor

from selfcond.proxy.native.compiling import address, library, require_float32_on_cpu


def attend(query: Tensor, keys: Tensor, values: Tensor, table: Tensor, positions: Tensor, scale: float) -> Tensor:
    """Attend with [requests, heads, width] to caches of [pages, tokens, groups, width].

    `table` lists each request's pages, and the request sees their tokens up to its position.
    """
    require_float32_on_cpu(query, keys, values)
    given = [it.contiguous() for it in (query, keys, values, table.long(), positions.long())]
    (_, page, groups, width), output = keys.shape, query.new_empty(query.shape)
    library("paged", HEADS=query.shape[1], GROUPS=groups, WIDTH=width, PAGE=page).attend(
        *map(address, [*given, output]),
        *map(ctypes.c_long, table.shape),
        ctypes.c_float(scale),
        torch.get_num_threads(),
    )
    return output
