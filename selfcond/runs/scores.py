"""The table `scores/`: the input's columns beside each result's."""

from collections.abc import Collection, Sequence

import pyarrow as pa

from selfcond.parquet import write_table
from selfcond.runs.schema import MODEL
from selfcond.storage import Location


def join_to_input(carried: pa.Table, positions: Sequence[int], results: pa.Table) -> pa.Table:
    """An input column named like an output column becomes `input_<name>`. Some readers ignore case, so we do too."""
    taken = {name.lower() for name in results.schema.names}
    names = []
    for name in carried.schema.names:
        names.append(_free(name, taken, carried.schema.names))
        taken.add(names[-1].lower())
    rows = carried.take(pa.array(positions, pa.int64()))
    return pa.table([*rows.columns, *results.columns], names=[*names, *results.schema.names])


def write_scores(folder: Location, model: str, carried: pa.Table, positions: Sequence[int], results: pa.Table) -> None:
    """One file, so that it changes in one step."""
    results = results.add_column(0, MODEL, pa.repeat(pa.scalar(model), len(results)))
    write_table(
        folder / "scores" / "part-00000.parquet", join_to_input(carried, positions, results), rows_per_group=100_000
    )


def _free(name: str, taken: Collection[str], others: Collection[str]) -> str:
    if name.lower() in taken:
        while (name := f"input_{name}").lower() in taken or name in others:
            pass
    return name
