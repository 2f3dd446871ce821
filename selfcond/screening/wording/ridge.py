"""Ridge regression fits many models at once here, on reviews that each have a few of very many features.

The libraries' solvers fit one at a time, and sum through BLAS, whose rounding depends on the processor and the number
of threads. This is dual coordinate descent (Hsieh et al., 2008), with every sum in a fixed order.
"""

from collections.abc import Sequence

import numpy as np

from selfcond.screening.wording import terms
from selfcond.screening.wording.words import mixed

Rows = Sequence[np.ndarray]  # the columns that each row has


def rows_of(present: Sequence[np.ndarray], features: np.ndarray) -> Rows:
    """Replace each review's features by their positions in `features`, and drop those that have none."""
    position = np.full(terms.FEATURES, -1, np.int32)
    position[features] = np.arange(len(features))
    return [it[it >= 0] for it in map(position.take, present)]


def row_sums(rows: Rows, numbers: np.ndarray) -> np.ndarray:
    """Add up the numbers of [column, model] for each [row, model]."""
    return np.array([numbers.take(it, axis=0).sum(axis=0) for it in rows], float)


def column_sums(rows: Rows, numbers: np.ndarray, columns: int) -> np.ndarray:
    """Add up the numbers of [row, model] for each [column, model]."""
    sums = np.zeros((columns, numbers.shape[1]), np.float32)
    for row, its in zip(rows, numbers.astype(np.float32), strict=True):
        sums[row] = sums.take(row, axis=0) + its
    return sums


def solve(
    rows: Rows, divisors: np.ndarray, targets: np.ndarray, importance: np.ndarray, freedom: np.ndarray, rounds: int
) -> np.ndarray:
    """Find the weights of [column, model] that minimise Σ importance × error² + Σ weight² / freedom.

    A row's prediction is the sum of its columns' weights, over its divisor. `divisors` and `importance` are
    [row, model], and `freedom` is [column, model]. A 0 in either of the last two leaves that row or column out.
    """
    weights, duals = np.zeros(freedom.shape, np.float32), np.zeros(importance.shape)
    freedom = freedom.astype(np.float32)
    shuffles = np.argsort(mixed(np.arange(rounds * len(rows), dtype=np.uint64)).reshape(rounds, -1))
    for at in shuffles.ravel().tolist():
        own, free = weights.take(rows[at], axis=0), freedom.take(rows[at], axis=0)
        error = targets[at] - own.sum(axis=0) / divisors[at]
        reach = free.sum(axis=0) / divisors[at] ** 2  # how far a step of 1 moves this row's prediction
        step = (importance[at] * error - duals[at]) / (importance[at] * reach + 1)
        duals[at] += step
        own += free * (step / divisors[at]).astype(np.float32)
        weights[rows[at]] = own
    return weights
