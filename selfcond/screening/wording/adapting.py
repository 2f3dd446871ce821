"""A venue's own labelled reviews correct a model where it misses their generator, and change little else."""

import numpy as np
import pandas as pd

from selfcond.screening.wording import folding, ridge, terms
from selfcond.screening.wording.model import Arrays, Wording, divisor

_LOW_ENOUGH = -0.8
_FEWEST_PAPERS = 5  # must have a review with the feature
_FREEDOM = 4.0
_ROUNDS = 20


def adapt(model: Wording, reviews: pd.DataFrame) -> Wording:
    """Push down the delegated reviews that are not yet low, and hold the permitted ones where they are."""
    reviews = reviews[reviews.regime.isin(["H", "MP", "FD"])].dropna(subset="review").sort_values(["regime", "review"])
    texts, is_delegated = list(map(folding.fold, reviews.review)), (reviews.regime == "FD").to_numpy()
    changes = np.minimum(_LOW_ENOUGH - model.values(texts), 0) * is_delegated
    if is_delegated.all() or not changes.any():
        return model
    present, known = terms.of_each(texts, model.vocabulary), model.arrays()
    shared = _shared(present, reviews.paper_id)
    features = np.union1d(known.features, shared)
    sizes, weights = np.zeros((2, len(features)))
    at = np.searchsorted(features, known.features)
    sizes[at], weights[at] = known.sizes, known.weights
    rows = ridge.rows_of(present, features)
    # A feature may change as far as it parts the missed reviews from the permitted ones.
    sides = np.transpose([it / it.sum() for it in (changes, ~is_delegated)])
    missed, permitted = ridge.column_sums(rows, sides, len(features)).T
    freedom = _FREEDOM * np.maximum(missed - permitted, 0) ** 2 * np.isin(features, shared)
    divisors = divisor(ridge.row_sums(rows, sizes[:, None]))
    weights += ridge.solve(rows, divisors, changes, np.ones_like(divisors), freedom[:, None], _ROUNDS)[:, 0]
    kept = (sizes > 0) | (weights != 0)
    return Wording.of(model.vocabulary, Arrays(features[kept], sizes[kept], weights[kept]))


def _shared(present: list[np.ndarray], papers: pd.Series) -> np.ndarray:
    """Find the features that the reviews of several papers have."""
    groups = papers.groupby(papers.to_numpy()).indices.values()
    by_paper = [np.unique(np.concatenate([present[it] for it in group])) for group in groups]
    return np.flatnonzero(np.bincount(np.concatenate(by_paper)) >= _FEWEST_PAPERS)
