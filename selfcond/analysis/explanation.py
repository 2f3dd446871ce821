"""One review's score, token by token, from what its run stored."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from selfcond.analysis.pooling import one_method, read_scores
from selfcond.errors import UsageError
from selfcond.runs.run import Run
from selfcond.runs.schema import TOKEN_DETAIL
from selfcond.runs.statuses import OK

LABELS = ("title", "generator")


@dataclass(frozen=True)
class Explanation:
    row: dict[str, Any]  # Of the run's scores, with None for what is missing.
    text: str
    token_ends: list[int]  # Empty for a detector, like all below.
    hints: list[str]
    baseline: np.ndarray  # [token]
    hinted: np.ndarray  # [draw, token]
    paperless: np.ndarray  # [token of the opening]. `beyond` has these two in place of hints.
    token_scores: np.ndarray  # [token]

    @property
    def token_gains(self) -> np.ndarray:
        """Their mean is the score."""
        return self.hinted.mean(axis=0) - self.baseline if self.hints else self.token_scores

    @property
    def curves(self) -> dict[str, np.ndarray]:
        """The log-probabilities that the score compares."""
        if self.hints:
            return {"Without hints": self.baseline, "With hints": self.hinted.mean(axis=0)}
        return {"With paper": self.baseline, "Without paper": self.paperless}

    @property
    def draws(self) -> list[tuple[str, float]]:
        """Each draw's hint and gain."""
        return [
            (hint, float((draw - self.baseline).mean())) for hint, draw in zip(self.hints, self.hinted, strict=True)
        ]

    def pieces(self) -> Iterator[tuple[str, float]]:
        """The whole text, in pieces with their gains. Tokens that share a character make one piece, and add up."""
        start = 0
        if self.token_ends:
            # A token that ends no character, such as a lone leading space, goes with the first one that does.
            ends, piece = np.unique(np.maximum(self.token_ends, 1), return_inverse=True)
            for end, gain in zip(ends, np.bincount(piece, self.token_gains), strict=True):
                yield self.text[start:end], float(gain)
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
    return explain_rows(run, rows)[0]


def explain_rows(run: Run, rows: pd.DataFrame) -> list[Explanation]:
    """Explain these scored rows, reading the run's tokens once."""
    stored = {it["result_key"]: it for it in run.tokens(set(rows.result_key), TOKEN_DETAIL.names).to_pylist()}
    if not stored.keys() >= set(rows.result_key):
        raise UsageError(f"{run.folder / 'tokens'} lacks the text of some reviews. Copy the whole run.")

    def explanation(row: dict[str, Any]) -> Explanation:
        detail = stored[row["result_key"]]
        ends, hints = detail["token_ends"] or [], detail["hints"] or []
        names = ("base_logprobs", "hint_logprobs", "paperless_logprobs", "token_scores")
        return Explanation(row, detail["review"], ends, hints, *(np.array(detail[name] or []) for name in names))

    return [explanation(row) for row in rows.astype(object).where(rows.notna(), None).to_dict("records")]
