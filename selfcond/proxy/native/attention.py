"""This module calls `attention.cpp`."""

import ctypes

import torch
from torch import Tensor

from selfcond.proxy.kernels import Attended, joined
from selfcond.proxy.native.compiling import address, library, require_float32_on_cpu
from selfcond.proxy.packing import Segments


class _Tensor(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), *((name, ctypes.c_long) for name in ("tokens", "heads", "token", "head"))]


def within(query: Tensor, key: Tensor, value: Tensor, scale: float, segments: Segments) -> Attended:
    return joined(attend(query[part], key[part], value[part], scale, causal=True) for part in segments.slices)


def attend(query: Tensor, key: Tensor, value: Tensor, scale: float, causal: bool) -> Attended:
    """Attend as `kernels.one_sequence` does, with the same shapes."""
    require_float32_on_cpu(query, key, value)
    width = query.shape[2]
    heads_fit = width % 4 == 0 and query.stride(2) == 1 and key.shape[2] == width and query.shape[1] % key.shape[1] == 0
    if not heads_fit or key.shape != value.shape or (causal and len(query) != len(key)):
        raise NotImplementedError("it takes no attention of this shape")
    key, value = (it.transpose(0, 1).contiguous().transpose(0, 1) for it in (key, value))  # as a prefix is stored
    output, lse = query.new_empty(query.shape), query.new_empty(query.shape[:2])
    library("attention", WIDTH=width).attend(
        *(_Tensor(address(it), *it.shape[:2], *it.stride()[:2]) for it in (query, key, value)),
        ctypes.c_float(scale),
        int(causal),
        torch.get_num_threads(),
        address(output),
        address(lse),
    )
    return output, lse
