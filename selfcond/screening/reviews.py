"""Screening works on one table of reviews, whether they come from an input, from runs, or from both."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from selfcond.errors import UsageError
from selfcond.files.cells import as_text
from selfcond.files.markup import with_markup_blanked
from selfcond.files.storage import Location
from selfcond.files.tables import Table
from selfcond.files.text import count_words
from selfcond.inputs import columns
from selfcond.inputs.file_digests import FileDigests
from selfcond.inputs.shards import find_shards
from selfcond.inputs.survey import Survey, survey
from selfcond.runs.pooling import SOURCE, one_method, read_scores, read_texts
from selfcond.runs.schema import SCORES
from selfcond.runs.score_tables import Scores, holds_scores, open_scores
from selfcond.runs.statuses import OK

Review: TypeAlias = dict[str, Any]  # one of the rows below, with None for what is missing

SHOWN = ("title", "url", "reviewer_id")
_LABELS = (*SHOWN, "generator", "derived_from", "paper_version")
_AT_ONCE = 1000
_INPUTS_OWN = ("paper_id", "regime", "review", "review_words", *_LABELS)


@dataclass(frozen=True)
class Reviews:
    """`rows` has the ids, the labels, the text in `review`, and the columns of a run's scores, null if there is no run.

    Its index is each review's position in `carried`, which holds the input's own columns as they were.
    """

    rows: pd.DataFrame
    carried: pa.Table
    runs: Sequence[Scores] = ()

    def human_texts(self) -> list[str]:
        return self.rows.review[self.rows.regime == "H"].dropna().tolist()


def read_reviews(
    sources: Sequence[str | Table],
    method: str | None = None,
    texts: Sequence[str | Table] = (),
    check_runs: Callable[[Sequence[Scores]], None] = lambda runs: None,
    unlabelled: str | None = None,
) -> Reviews:
    """Read runs, tables of scores or inputs. Beside runs, the inputs in `texts` give each review's whole text.

    A row of an input that has no regime gets the one that is `unlabelled`.
    """
    if sources and not texts and not any(map(holds_scores, sources)):
        check_runs(())
        return from_input(survey_reviews(sources, unlabelled))
    check_runs(runs := open_scores(sources))
    return (
        with_scores(from_input(survey_reviews(texts, unlabelled)), runs, method) if texts else from_runs(runs, method)
    )


def corpora(tables: Sequence[str | Table]) -> dict[str, pd.DataFrame]:
    """Read each table of labelled reviews whole, but for its papers, under the name of its file or folder."""
    found = {}
    for number, table in enumerate(tables, 1):
        name = PurePosixPath(Location.parse(table).path).stem if isinstance(table, str) else f"table {number}"
        if name in found:
            raise UsageError(f"Two tables are named {name}. A table's name is that of its corpus, so rename one.")
        reviews = from_input(survey_reviews([table]))
        found[name] = reviews.carried.to_pandas().assign(review=reviews.rows.review)
    return found


def survey_reviews(inputs: Sequence[str | Table], unlabelled: str | None = None) -> Survey:
    return survey(find_shards(inputs), FileDigests(), ("review",), needs_paper=False, unlabelled=unlabelled)


def from_input(found: Survey) -> Reviews:
    """Read reviews that have no scores. Their papers are not needed."""
    words: list[int] = []

    def counted(text: str) -> str | None:
        words.append(count_words(with_markup_blanked(text)))
        return text or None

    texts = (counted("" if row.review_fault else cells["review"] or "") for row, cells in found.cells("review"))
    faults = [row.review_fault for row in found.rows]
    named = {name: map(as_text, columns.values(found.carried, name)) for name in (*SCORES.names[:3], *_LABELS)} | {
        "status": (fault.status if fault else OK for fault in faults),
        "error": (fault.message if fault else None for fault in faults),
    }
    table = pa.table({name: _strings(values) for name, values in (named | {"review": texts}).items()})
    pa.default_memory_pool().release_unused()
    unscored = {field.name: pa.nulls(len(table), field.type) for field in SCORES if field.name not in named}
    rows = table.to_pandas().join(pa.table(unscored).to_pandas())
    return Reviews(rows.assign(review_words=words, **{SOURCE: np.nan}), found.carried)


def from_runs(runs: Sequence[Scores], method: str | None) -> Reviews:
    """Read the reviews that the runs hold, with one method's scores and the text that was scored."""
    rows = _scores(runs, method)
    rows["review"] = read_texts(runs, rows[rows.status == OK])
    not_carried = {*SCORES.names} - {"regime"}
    tables = [run.scores() for run in runs]
    carried = columns.unite([it.select([name for name in it.column_names if name not in not_carried]) for it in tables])
    return Reviews(rows, carried, runs)


def with_scores(reviews: Reviews, runs: Sequence[Scores], method: str | None) -> Reviews:
    """Add the runs' scores to an input's reviews. A review that the runs lack keeps its place, with no score."""
    rows, scores = reviews.rows.copy(), _scores(runs, method)
    if not (held := rows.review_id.isin(scores.review_id)).any():
        raise UsageError(f"None of the input's reviews is in {runs[0].folder}. Pass the input that was scored.")
    scores = scores.set_index("review_id").reindex(rows.review_id).set_axis(rows.index)
    for name in scores.columns.difference(_INPUTS_OWN):
        rows[name] = scores[name].where(held, rows[name]) if name in ("status", "error") else scores[name]
    return Reviews(rows, reviews.carried, runs)


def as_dictionaries(rows: pd.DataFrame) -> list[Review]:
    names = list(rows.columns)
    return [dict(zip(names, it, strict=True)) for it in rows.to_numpy(object, na_value=None).tolist()]


def _strings(values: Iterator[str | None]) -> pa.Array:
    """Make one array, with few of the values in memory at once. As Python's strings they take three times the room."""
    batches = iter(lambda: list(islice(values, _AT_ONCE)), [])
    return pa.concat_arrays([pa.array(it, pa.large_string()) for it in batches])


def _scores(runs: Sequence[Scores], method: str | None) -> pd.DataFrame:
    return one_method(read_scores(runs, _LABELS), method)
