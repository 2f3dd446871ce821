"""A run folder, as its readers see it."""

import json
import os
from collections.abc import Collection, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import ValidationError

from selfcond.errors import UsageError
from selfcond.inputs.shards import RECORD
from selfcond.parquet import read_rows, read_table
from selfcond.runs.schema import FORMAT_VERSION, TOKENS, RunRecord
from selfcond.runs.statuses import OK
from selfcond.storage import Location

SUCCESS = "_SUCCESS"
WEIGHTS = "weights.json"


class Run:
    """A stored run, finished or not, at a path or URI."""

    def __init__(self, folder: Location | str | os.PathLike[str]) -> None:
        self.folder = folder if isinstance(folder, Location) else Location.parse(folder)
        self.record = _read_record(self.folder)

    @property
    def finished(self) -> bool:
        return (self.folder / SUCCESS).exists()

    @property
    def has_results(self) -> bool:
        return bool(parts(self.folder / ("replies" if self.record.task == "generate" else "tokens")))

    def scores(self) -> pa.Table:
        """One row for each review and method. An unfinished run gives the rows that it has so far."""
        files = parts(self.folder / "scores")
        if not files:
            raise UsageError(f"{self.folder} holds no scores. `selfcond status` shows how far it got.")
        return pa.concat_tables(read_table(file) for file in files)

    def tokens(self, keys: Collection[str], columns: Sequence[str] | None = None) -> pa.Table:
        """The stored detail of the results with these values of `result_key`, one row each, in no given order."""
        names = list(dict.fromkeys(["result_key", *(columns or TOKENS.names)]))
        wanted = pa.array(list(keys), pa.string())
        found = [read_rows(file, "result_key", wanted, names) for file in parts(self.folder / "tokens")]
        table = pa.concat_tables([TOKENS.empty_table().select(names), *found], promote_options="default")
        # Until a run is compacted it may hold a key twice, and then the later part is right.
        latest = {key: row for row, key in enumerate(table["result_key"].to_pylist())}
        return table.take(pa.array(latest.values(), pa.int64()))

    def failure_examples(self) -> dict[str, str]:
        """For each reason, one review that failed for it, and its message."""
        table = "outcomes" if self.record.task == "generate" else "scores"
        failed = (
            row
            for file in parts(self.folder / table)
            for row in read_table(file, ["review_id", "status", "error"]).filter(pc.field("status") != OK).to_pylist()
        )
        return {row["status"]: f"{row['review_id']}: {row['error']}" for row in failed}


def parts(folder: Location) -> list[Location]:
    """A table's files, oldest first."""
    return [file for file in folder.files() if file.suffix == ".parquet" and not file.name.startswith(".")]


def _read_record(folder: Location) -> RunRecord:
    file = folder / RECORD
    if not file.exists():
        raise UsageError(f"{folder} is not a run: it has no {RECORD}.")
    try:
        stored = json.loads(file.read())
        if stored["format_version"] > FORMAT_VERSION:
            raise UsageError(
                f"{folder} has format version {stored['format_version']}, "
                f"and this selfcond reads up to {FORMAT_VERSION}. Upgrade selfcond."
            )
        return RunRecord.model_validate(stored)
    except (ValueError, KeyError, TypeError, ValidationError) as error:
        raise UsageError(f"{file} is damaged, or was not written by selfcond ({type(error).__name__}).") from None
