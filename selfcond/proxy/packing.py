"""Branches, which are requests less their shared context, laid end to end with no padding."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np
import torch

from selfcond.method.requests import Request


@dataclass(frozen=True)
class Segments:
    """Where each branch lies in a pack."""

    edges: list[int]
    on_device: dict[torch.device, torch.Tensor] = field(repr=False)  # copied early, so no layer waits for the host

    @classmethod
    def of(cls, lengths: Sequence[int], devices: set[torch.device]) -> "Segments":
        edges = [0, *accumulate(lengths)]
        return cls(edges, {device: torch.tensor(edges, dtype=torch.int32, device=device) for device in devices})

    @property
    def slices(self) -> list[slice]:
        return [slice(start, stop) for start, stop in pairwise(self.edges)]

    @property
    def longest(self) -> int:
        return max(stop - start for start, stop in pairwise(self.edges))


@dataclass(frozen=True)
class Pack:
    ids: torch.Tensor  # [tokens]
    positions: torch.Tensor  # [tokens]: every branch starts where the context ends
    segments: Segments
    predictors: torch.Tensor  # [targets]: the token whose output predicts each target
    targets: torch.Tensor  # [targets]


def pack(branches: Sequence[Request], start: int, devices: set[torch.device]) -> Pack:
    segments = Segments.of([branch.branch_tokens for branch in branches], devices)

    def joined(parts: list) -> torch.Tensor:
        return torch.from_numpy(np.concatenate(parts).astype(np.int64))

    return Pack(
        ids=joined([[*branch.bridge, *branch.target[:-1]] for branch in branches]),
        positions=joined([start + np.arange(branch.branch_tokens) for branch in branches]),
        segments=segments,
        predictors=joined(
            [np.arange(end - len(branch.target), end) for branch, end in zip(branches, segments.edges[1:], strict=True)]
        ),
        targets=joined([branch.target for branch in branches]),
    )
