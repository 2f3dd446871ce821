"""A linear model of a review's wording. A low value reads like the delegated reviews that it learned from."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field, FiniteFloat, model_validator
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.class_weight import compute_sample_weight

from selfcond.analysis import terms

FEWEST_PAPERS = 5  # must use a term. Rarer ones tell of a topic, or of a reviewer.
_SHRINKAGE = 0.3
_PAIR_WEIGHT = 5
_LEAST_NORM = 10  # about that of 30 known words. Fewer, as in another language, must not weigh as a whole review.
_AT_ONCE = 5000


class Wording(BaseModel):
    """One position in each list for each feature that it knows."""

    features: list[Annotated[int, Field(ge=0, lt=terms.FEATURES)]]
    rarity: list[FiniteFloat]
    weights: list[FiniteFloat]

    @model_validator(mode="after")
    def _aligned(self) -> Self:
        if not len(set(self.features)) == len(self.features) == len(self.rarity) == len(self.weights):
            raise ValueError("the lists differ in length")
        return self

    @classmethod
    def fit(cls, present: sparse.csr_matrix, reviews: pd.DataFrame) -> Self:
        """Ridge regression to 1 for H and MP, to −1 for FD, and to 0 for the change that polishing made."""
        by_paper = OneHotEncoder().fit_transform(reviews[["paper_id"]]).T.tocsr() @ present
        features = np.flatnonzero(by_paper.getnnz(axis=0) >= FEWEST_PAPERS)
        rarity = np.sqrt(1 + np.log(len(reviews) / present[:, features].getnnz(axis=0))).round(3)
        vectors, labels = _vectors(present[:, features], rarity), np.where(reviews.regime == "FD", -1, 1)
        originals = pd.Index(reviews.review_id).get_indexer(reviews.derived_from.where(reviews.regime == "MP"))
        changes = vectors[originals >= 0] - vectors[originals[originals >= 0]]
        with_intercept = sparse.bmat([[vectors, np.ones((len(labels), 1))], [changes, None]], "csr")
        targets = np.r_[labels, np.zeros(changes.shape[0])]
        importance = np.r_[compute_sample_weight("balanced", labels), np.full(changes.shape[0], _PAIR_WEIGHT)]
        ridge = Ridge(_SHRINKAGE, fit_intercept=False, solver="lsqr").fit(with_intercept, targets, importance)
        return cls(features=features.tolist(), rarity=rarity.tolist(), weights=ridge.coef_[:-1].round(5).tolist())

    def values(self, present: sparse.csr_matrix) -> np.ndarray:
        return _vectors(present[:, self.features], self.rarity) @ np.array(self.weights)

    def read(self, reviews: Sequence[str]) -> np.ndarray:
        batches = (reviews[start : start + _AT_ONCE] for start in range(0, len(reviews), _AT_ONCE))
        return np.concatenate([[], *(self.values(terms.presence(map(terms.words, batch))) for batch in batches)])

    def evidence(self, review: str) -> pd.Series:
        """Each known term's part in the review's value, lowest first."""
        words = terms.words(review)
        found = pd.Series([*words, *map(" ".join, pairwise(words))], terms.features(words), name="term")
        known = self._by_feature.join(found[~found.index.duplicated()], how="inner").set_index("term")
        return (known.weight * known.rarity / max(np.linalg.norm(known.rarity), _LEAST_NORM)).sort_values()

    @cached_property
    def _by_feature(self) -> pd.DataFrame:
        return pd.DataFrame({"rarity": self.rarity, "weight": self.weights}, self.features)


def _vectors(present: sparse.csr_matrix, rarity: ArrayLike) -> sparse.csr_matrix:
    """Of length 1, so that a long review weighs no more than a short one."""
    norms = np.sqrt(present @ np.square(rarity)).clip(_LEAST_NORM)
    return present.multiply(rarity).multiply(1 / norms[:, None]).tocsr()
