"""The tables that a run publishes for its readers: the input's columns beside each result's."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import pyarrow as pa

from selfcond.inputs.survey import Survey
from selfcond.parquet import write_table
from selfcond.runs.schema import MEASURES, MODEL, RESULT, TOKENS, RunRecord
from selfcond.storage import Location


class Tables(NamedTuple):
    """How one kind of run stores its results, and publishes them."""

    folder: str
    schema: pa.Schema  # begins with RESULT
    summary: Sequence[str]  # the columns that `publish` gets, with each result's position in the survey
    publish: Callable[[Location, RunRecord, Survey, Sequence[int], pa.Table], None]


def join_to_input(carried: pa.Table, positions: Sequence[int], results: pa.Table) -> pa.Table:
    """An input column named like an output column becomes `input_<name>`. Some readers ignore case, so we do too."""
    taken = {name.lower() for name in results.schema.names}
    names = []
    for name in carried.schema.names:
        names.append(_free(name, taken, carried.schema.names))
        taken.add(names[-1].lower())
    rows = carried.take(pa.array(positions, pa.int64()))
    return pa.table([*rows.columns, *results.columns], names=[*names, *results.schema.names])


def scores_table(record: RunRecord, survey: Survey, positions: Sequence[int], results: pa.Table) -> pa.Table:
    return join_to_input(survey.carried, positions, results.add_column(0, MODEL, pa.repeat(record.model, len(results))))


def _publish(folder: Location, record: RunRecord, survey: Survey, positions: Sequence[int], results: pa.Table) -> None:
    """One file, so that it changes in one step."""
    write_table(folder / "scores" / "part-00000.parquet", scores_table(record, survey, positions, results), 100_000)


SCORE_TABLES = Tables("tokens", TOKENS, (*RESULT.names, *MEASURES.names), _publish)


def _free(name: str, taken: Collection[str], others: Collection[str]) -> str:
    if name.lower() in taken:
        while (name := f"input_{name}").lower() in taken or name in others:
            pass
    return name
