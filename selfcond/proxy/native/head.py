"""This module calls `head.cpp`."""

import ctypes

import torch
from torch import Tensor

from selfcond.proxy.native.compiling import address, library, require_float32_on_cpu

_SLICE = 128  # tokens of the vocabulary


def log_probabilities(states: Tensor, weight: Tensor, ids: Tensor) -> Tensor:
    """Do what `proxy.head.log_probabilities` does, with the same shapes."""
    require_float32_on_cpu(states, weight)
    states, weight = states.contiguous(), weight.contiguous()
    totals = states.new_empty(len(weight) // _SLICE, len(states))
    library("head", WIDTH=weight.shape[1], SLICE=_SLICE).log_sum_exp(
        *map(address, (states, weight, totals)), *map(ctypes.c_long, totals.shape), torch.get_num_threads()
    )
    left_over = weight[len(totals) * _SLICE :] @ states.T
    found = (states * weight[ids]).sum(1) - torch.cat([totals, left_over]).logsumexp(0)
    return found.clamp(max=0)  # Rounding could put a certain token just over 0.
