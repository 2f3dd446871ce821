"""Fit the weights to the examples. docs/model-card.md gives the reasons for these choices."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from selfcond.errors import UsageError
from selfcond.screening.wording import forms, ridge, terms
from selfcond.screening.wording.model import BLANK, SIZE_UNIT, Arrays, Wording, divisor
from selfcond.screening.wording.topics import learn_vocabulary

# Polishing is taught to raise the value, so that an LLM's style alone does not lower it.
_TARGETS = {"H": 0.0, "MP": 0.25, "FD": -1.0}
_FEWEST_REVIEWS = 10  # must have a feature
_KIND_SIZES = {"placed stem": 0.8, "triple": 0.4}  # beside the other terms' 1, since these repeat what those say
_OFFSET_FREEDOM = 1.5  # of a corpus's offset, which is about that of one rare term
_IMPORTANCE = {"permitted": 0.7, "delegated": 0.5}  # of a review, were the two sides equally many
_SMALL_GROUP = 50  # reviews. A smaller group counts for less.
_DRESS_EVERY = 3  # examples
_ROUNDS = 5


def fit(examples: pd.DataFrame, subsets: Sequence[pd.Series]) -> tuple[Wording, np.ndarray]:
    """Give a model of all the examples, and the values of [example, subset] from a model of each subset.

    The models share their vocabulary, which no label has a say in.
    """
    vocabulary = learn_vocabulary(examples)
    if not len(vocabulary.arrays()[0]):
        raise UsageError("The reviews have too few words in common, so there is nothing to learn.")
    copied = np.arange(0, len(examples), _DRESS_EVERY)
    present = terms.of_each([*examples.review, *map(forms.dress, examples.review.iloc[copied])], vocabulary)
    of_forms = np.concatenate(terms.of_each(forms.PHRASES, vocabulary))
    common = np.flatnonzero(np.bincount(np.concatenate(present[: len(examples)])) >= _FEWEST_REVIEWS)
    features = np.union1d(common, of_forms)
    features = features[~terms.are_of_kind(features, "topic word")]
    rows, source = ridge.rows_of(present, features), np.concatenate([np.arange(len(examples)), copied])

    importance = np.transpose([_importance(examples, it) for it in (pd.Series(True, examples.index), *subsets)])
    counts = ridge.column_sums(rows[: len(examples)], importance > 0, len(features))
    full_sizes = _sizes(features, counts[:, 0].clip(_FEWEST_REVIEWS) / len(examples))[:, None]
    # A model lacks the terms that it hardly saw. A form's terms add no size, which would water a review down.
    is_seen, is_form = counts >= _FEWEST_REVIEWS, np.isin(features, of_forms)[:, None]
    sizes, freedom = full_sizes * (is_seen & ~is_form), full_sizes * (is_seen | is_form)
    divisors = divisor(ridge.row_sums(rows, sizes.astype(np.float32)))
    targets = examples.regime.map(_TARGETS).to_numpy(float) - BLANK
    offset_rows, freedom = _with_offsets(rows, freedom, examples.corpus.iloc[source])
    weights = ridge.solve(offset_rows, divisors, targets[source], importance[source], freedom, _ROUNDS)[: len(features)]
    values = BLANK + ridge.row_sums(rows[: len(examples)], weights) / divisors[: len(examples)]
    return Wording.of(vocabulary, Arrays(features, sizes[:, 0], weights[:, 0])), values[:, 1:]


def _with_offsets(rows: ridge.Rows, freedom: np.ndarray, corpora: pd.Series) -> tuple[ridge.Rows, np.ndarray]:
    """Add a column for each corpus, whose weight no model keeps.

    It takes up what all of a corpus's reviews share. Where they are all delegated, or all human, the words of their
    field or form would otherwise be learned as signs of that.
    """
    numbers, names = pd.factorize(corpora)
    rows = [np.append(row, np.int32(len(freedom) + it)) for row, it in zip(rows, numbers, strict=True)]
    return rows, np.pad(freedom, [(0, len(names)), (0, 0)], constant_values=_OFFSET_FREEDOM)


def _sizes(features: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Make a rare term larger than a common one. The fit lets a larger term take more weight."""
    rarity = np.round((1 - np.log(shares, dtype=float)) / 5, 2)
    sizes = rarity * rarity * rarity
    for kind, size in _KIND_SIZES.items():
        sizes[terms.are_of_kind(features, kind)] *= size
    return np.ceil(sizes / SIZE_UNIT) * SIZE_UNIT


def _importance(examples: pd.DataFrame, chosen: pd.Series) -> pd.Series:
    """Let each generator or polisher of each corpus count alike on its side, however many reviews it wrote."""
    rows = examples[chosen]
    side = (rows.regime == "FD").map({True: "delegated", False: "permitted"})
    shares = 1 / rows.groupby(["corpus", "regime", "generator"]).words.transform("size").clip(lower=_SMALL_GROUP)
    importance = len(rows) * side.map(_IMPORTANCE) * shares / shares.groupby(side).transform("sum")
    return importance.reindex(examples.index, fill_value=0)
