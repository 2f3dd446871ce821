"""A trained wording model with its thresholds, as `selfcond train` writes it and the package ships it."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, model_validator

from selfcond.errors import UsageError
from selfcond.screening.wording.model import Wording

MIN_WORDS = 30


class Permitted(BaseModel):
    """One class of permitted reviews, each with the value from a model that never saw its paper."""

    words: list[NonNegativeInt]
    values: list[FiniteFloat] = Field(min_length=1)

    @model_validator(mode="after")
    def _aligned(self) -> Self:
        if len(self.words) != len(self.values):
            raise ValueError("the lists differ in length")
        return self


class Corpus(BaseModel):
    """What one corpus gave to the training."""

    name: str
    papers: int
    reviews: dict[str, int]  # in each regime
    generators: list[str]
    polishers: list[str]


class Trained(BaseModel):
    """A model, with the permitted reviews that set its thresholds."""

    version: str
    model: Wording
    permitted: dict[str, Permitted] = Field(min_length=1)
    # The share to expect at 1% from a family of generators that it never saw. None if it saw only one family.
    caught_unseen: float | None = Field(ge=0, le=1)
    corpora: list[Corpus]

    @property
    def lowest_fpr(self) -> float:
        """Give the lowest rate of false alarms that the largest class has enough reviews for."""
        return 1 / (1 + max(len(it.values) for it in self.permitted.values()))

    @property
    def lowest_fpr_to_type(self) -> float:
        """Round the lowest rate up, so that a user who copies it is not refused."""
        return math.ceil(10_000 * self.lowest_fpr) / 10_000

    def p_values(self, words: ArrayLike, values: ArrayLike) -> np.ndarray:
        """Give the share of permitted reviews that lie as low, in the class where that share is largest.

        A class in which none lies as low has no say, so a rate too low for a small class takes a value under all of its
        reviews. The result is NaN for a review with no value, or with fewer than `MIN_WORDS` words.
        """
        values = np.asarray(values, float)
        found = np.full(values.shape, self.lowest_fpr)
        for permitted in self._classes():
            lower = np.searchsorted(permitted, values, "right")
            found = np.maximum(found, np.where(lower, (1 + lower) / (len(permitted) + 1), 0))
        return np.where((np.asarray(words) >= MIN_WORDS) & np.isfinite(values), found, np.nan)

    def threshold(self, fpr: float, words: int = MIN_WORDS) -> float:
        """Give the value under which a review of this length is flagged, or NaN if it is too short to judge."""
        if not 0 < fpr < 1:
            raise UsageError(f"--fpr is a share between 0 and 1, such as 0.01 for 1%. It cannot be {fpr:g}.")
        if fpr < self.lowest_fpr:
            raise UsageError(
                f"The wording model was tried on too few permitted reviews to promise --fpr {fpr:g}. "
                f"The lowest rate that it supports is {self.lowest_fpr_to_type:g}."
            )
        # The ranks are counted as `p_values` divides them, so that the two agree at the very edge.
        ranks = ((it, int(np.sum(np.arange(1, len(it) + 1) / (len(it) + 1) <= fpr))) for it in self._classes())
        return min(float(it[max(rank, 1) - 1]) for it, rank in ranks) if words >= MIN_WORDS else math.nan

    def _classes(self) -> list[np.ndarray]:
        return [np.sort(it.values) for it in self.permitted.values()]
