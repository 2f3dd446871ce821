"""The folder that an import writes."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from selfcond.errors import UsageError
from selfcond.inputs.shards import IMPORT_RECORD as RECORD
from selfcond.parquet import write_table
from selfcond.sources.archive import Request
from selfcond.sources.columns import SHARD
from selfcond.sources.openreview.source import is_venue_id
from selfcond.storage import Location

KEY = "_reviewer-key.csv"
FORMAT_VERSION = 1
ROWS_PER_SHARD = 10_000


def check_folder(request: Request) -> None:
    """Only the same import may write here again: another's paper 12 must never stand in for a missing one."""
    out = request.out
    if out.info().is_file:
        raise UsageError(f"{out} is a file. -o names a folder.")
    if (out / RECORD).exists():
        try:
            earlier = json.loads((out / RECORD).read())
            is_same = all(earlier[name] == value for name, value in _identity(request).items())
        except (ValueError, KeyError, TypeError):
            is_same = False
        if not is_same:
            raise UsageError(f"{out} holds another import. Give a new folder: `selfcond score` takes several.")
    elif any(not file.name.startswith(".") for file in out.files(recursive=True)):
        raise UsageError(f"{out} is not empty. Give a new folder.")


def write_record(request: Request, summary: Mapping[str, Any] | None) -> None:
    """`summary` is null until the import has finished."""
    record = {"format_version": FORMAT_VERSION, **_identity(request), "summary": summary}
    (request.out / RECORD).write(json.dumps(record, indent=1).encode())


def write_shards(out: Location, rows: Sequence[Mapping[str, Any]]) -> None:
    stale = {file for file in out.files() if file.name.startswith("reviews-") and file.suffix == ".parquet"}
    for number, start in enumerate(range(0, len(rows), ROWS_PER_SHARD)):
        file = out / f"reviews-{number:05}.parquet"
        write_table(file, pa.Table.from_pylist(rows[start : start + ROWS_PER_SHARD], SHARD))
        stale.discard(file)
    for file in stale:
        file.delete()


def _identity(request: Request) -> dict[str, Any]:
    def absolute(path: str) -> str:
        return path if request.source == "openreview" and is_venue_id(path) else str(Location.parse(path))

    return {"source": request.source, "paths": sorted(map(absolute, request.paths))}
