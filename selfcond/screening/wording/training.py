"""Train a wording model on labelled tables, and set its thresholds on papers that each fold left out."""

import hashlib
from collections.abc import Mapping

import numpy as np
import pandas as pd

from selfcond.errors import UsageError
from selfcond.screening.wording.examples import gather
from selfcond.screening.wording.fitting import fit
from selfcond.screening.wording.model import Wording
from selfcond.screening.wording.trained import Corpus, Permitted, Trained

__all__ = ["Trained", "train"]

CHATGPT_YEAR = 2023  # From this year on, a review that is labelled human may not be.
RATE = 0.01
_FEWEST_PERMITTED = 99  # in a class, which is what a rate of 1% takes
_FEWEST_PAPERS = 20  # with a delegated review
# With many folds, the models that set the thresholds are nearly the final one. A family's estimate can do with fewer.
_FOLDS, _FAMILY_FOLDS = 20, 5


def train(tables: Mapping[str, pd.DataFrame]) -> Trained:
    """Train on tables of labelled reviews, by corpus name. The same reviews always give the same model."""
    examples = gather(tables)
    _require_enough(examples)
    families = [it for it in sorted(set(examples.family[examples.regime == "FD"])) if _can_leave_out(examples, it)]
    whole = pd.Series(True, examples.index), _FOLDS
    model, values = _fit_in_folds(examples, [whole, *((examples.family != it, _FAMILY_FOLDS) for it in families)])
    trained = Trained(
        version=_version(model),
        model=model,
        permitted=_permitted_classes(examples.assign(value=values[0])),
        caught_unseen=None,
        corpora=[_corpus(str(name), rows) for name, rows in examples.groupby("corpus")],
    )
    caught = [_caught(trained, examples.assign(value=it), name) for name, it in zip(families, values[1:], strict=True)]
    return trained.model_copy(update={"caught_unseen": round(float(np.mean(caught)), 3) if caught else None})


def _fit_in_folds(examples: pd.DataFrame, trials: list[tuple[pd.Series, int]]) -> tuple[Wording, list[np.ndarray]]:
    """Give the model, and for each trial every example's value from a model that never saw its paper.

    A trial names the examples to learn from, and the number of folds into which their papers are divided.
    """
    hashes = examples.paper_hash.to_numpy()
    model, values = fit(examples, [kept & (hashes % folds != fold) for kept, folds in trials for fold in range(folds)])
    by_trial = np.split(values, np.cumsum([folds for _, folds in trials[:-1]], dtype=int), axis=1)  # [example, fold]
    return model, [it[np.arange(len(it)), hashes % it.shape[1]] for it in by_trial]


def _permitted_classes(examples: pd.DataFrame) -> dict[str, Permitted]:
    """Sort the values that set thresholds into one class for each corpus and regime."""
    rows = examples[_sets_threshold(examples)].sort_values(["value", "words"])
    return {
        str(name): Permitted(words=it.words.tolist(), values=it.value.round(4).tolist())
        for name, it in rows.groupby(_class_names(rows))
    }


def _sets_threshold(examples: pd.DataFrame) -> pd.Series:
    return (examples.regime != "FD") & ~(examples.year >= CHATGPT_YEAR)


def _class_names(rows: pd.DataFrame) -> pd.Series:
    """Name each review's class. A class too small for a rate of 1% joins the next smallest, of its regime if any."""
    names = rows.corpus + " " + rows.regime
    while len(sizes := names.value_counts().sort_index().sort_values(kind="stable")) > 1:
        if sizes.iloc[0] >= _FEWEST_PERMITTED:
            break
        small, *others = sizes.index
        other = next((it for it in others if it[-2:] == small[-2:]), others[0])
        names = names.replace([small, other], f"{small} + {other}")
    return names


def _require_enough(examples: pd.DataFrame) -> None:
    counted = "Only reviews in English, of 30 words or more, count."
    if (papers := examples.paper_id[examples.regime == "FD"].nunique()) < _FEWEST_PAPERS:
        raise UsageError(
            f"Training takes FD reviews of at least {_FEWEST_PAPERS} papers, and the tables have {papers}. {counted}"
        )
    if (permitted := _sets_threshold(examples).sum()) < _FEWEST_PERMITTED:
        raise UsageError(
            f"The thresholds take at least {_FEWEST_PERMITTED} H or MP reviews from before {CHATGPT_YEAR}, "
            f"and the tables have {permitted}. {counted}"
        )


def _can_leave_out(examples: pd.DataFrame, family: str) -> bool:
    try:
        _require_enough(examples[examples.family != family])
    except UsageError:
        return False
    return True


def _caught(trained: Trained, judged: pd.DataFrame, family: str) -> float:
    """Set the thresholds again without a family of generators, and give the share of its reviews that is caught."""
    others = trained.model_copy(update={"permitted": _permitted_classes(judged[judged.family != family])})
    return float((judged.value[(judged.family == family) & (judged.regime == "FD")] < others.threshold(RATE)).mean())


def _version(model: Wording) -> str:
    """Digest the numbers, and not their packed form, which another zlib may write differently."""
    numbers = np.concatenate([*model.vocabulary.arrays(), *model.arrays()], dtype="<f8")
    digest = hashlib.sha256(numbers.tobytes()).hexdigest()
    return f"wording-{model.format}-{digest[:10]}"


def _corpus(name: str, rows: pd.DataFrame) -> Corpus:
    return Corpus(
        name=name,
        papers=rows.paper_id.nunique(),
        reviews=rows.groupby("regime").size().to_dict(),
        generators=sorted(rows.generator[rows.regime == "FD"].unique()),
        polishers=sorted(rows.generator[rows.regime == "MP"].unique()),
    )
