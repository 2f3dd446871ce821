"""One review's score, token by token, from what its run stored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from selfcond.analysis.pooling import SOURCE, one_method, read_details, read_scores
from selfcond.errors import UsageError
from selfcond.method import catalogue
from selfcond.method.estimator import gain
from selfcond.method.score import Captions, Measurement
from selfcond.runs.run import Run
from selfcond.runs.statuses import OK

LABELS = ("title", "generator")


@dataclass(frozen=True)
class Explanation:
    run: Run
    row: dict[str, Any]  # Of the run's scores, with None for what is missing.
    text: str
    token_ends: list[int]  # Empty for a detector.
    measurement: Measurement

    @property
    def captions(self) -> Captions:
        return catalogue.captions(self.row["method"])

    @property
    def curves(self) -> dict[str, np.ndarray]:
        """The log-probabilities that the score compares."""
        return {label: self.measurement.curve(field) for label, field in self.captions.curves.items()}

    @property
    def draws(self) -> list[tuple[str, float]]:
        """Each draw's hint and gain."""
        hints, passes = self.measurement.hints or (), self.measurement.hint_logprobs or ()
        baseline = self.measurement.base_logprobs
        return [(hint, gain(baseline, hinted)) for hint, hinted in zip(hints, passes, strict=True)]

    def pieces(self) -> Iterator[tuple[str, float]]:
        """The whole text, in pieces with their gains. Tokens that share a character make one piece, and add up."""
        start = 0
        if self.token_ends:
            # A token that ends no character, such as a lone leading space, goes with the first one that does.
            ends, piece = np.unique(np.maximum(self.token_ends, 1), return_inverse=True)
            for end, part in zip(ends, np.bincount(piece, self.measurement.parts), strict=True):
                yield self.text[start:end], float(part)
                start = end
        if start < len(self.text):
            yield self.text[start:], 0.0


def explain(run: Run, review_id: str, method: str | None = None) -> Explanation:
    if run.record.task == "detector":
        raise UsageError(f"{run.folder} holds a detector's scores, which have no gain for each token.")
    scores = one_method(read_scores([run], LABELS), method)
    rows = scores[scores.review_id == review_id]
    if rows.empty:
        raise UsageError(f"{run.folder} has no review {review_id!r}. Its ids look like {scores.review_id[0]!r}.")
    if (row := rows.iloc[0]).status != OK:
        raise UsageError(f"{review_id!r} has no score: {row.status if pd.isna(row.error) else row.error}")
    return explain_rows([run], rows)[0]


def explain_rows(runs: Sequence[Run], rows: pd.DataFrame) -> list[Explanation]:
    """Explain these scored rows, reading each run's tokens once."""
    measured = [field.name for field in fields(Measurement)]
    details = read_details(runs, rows, ["review", "token_ends", *measured])

    def explanation(row: dict[str, Any], stored: dict[str, Any]) -> Explanation:
        measurement = Measurement(**{name: stored[name] for name in measured})
        return Explanation(runs[row[SOURCE]], row, stored["review"], stored["token_ends"] or [], measurement)

    return list(map(explanation, rows.astype(object).where(rows.notna(), None).to_dict("records"), details))
