"""Generated reviews as input shards, each with the paper of the row that it came from."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from urllib.request import pathname2url

import pyarrow as pa

from selfcond.inputs.survey import Row, Survey
from selfcond.parquet import write_table
from selfcond.runs.run import parts
from selfcond.storage import Location

_SHARD_BYTES = 64 * 2**20


def write_shards(folder: Location, survey: Survey, positions: Sequence[int], table: pa.Table) -> None:
    """Row i of `table` comes from row `positions[i]` of the survey. Without a `review`, it keeps that row's."""
    stale = set(parts(folder))
    for number, chunk in enumerate(_chunks(folder, survey, positions)):
        rows, papers, reviews = zip(*chunk, strict=True)
        shard = table.take(list(rows)).append_column("paper", pa.array(papers))
        if "review" not in shard.schema.names:
            shard = shard.append_column("review", pa.array(reviews, pa.string()))
        file = folder / f"part-{number:05}.parquet"
        write_table(file, shard)
        stale.discard(file)
    for file in stale:
        file.delete()


def _chunks(folder: Location, survey: Survey, positions: Sequence[int]) -> Iterator[list[tuple[int, str | bytes, str]]]:
    """A column holds text or PDF bytes, never both, so a chunk also ends where that changes."""
    offspring: dict[int, list[int]] = defaultdict(list)
    for number, position in enumerate(positions):
        offspring[id(survey.rows[position])].append(number)
    found = (
        (number, _paper(folder, row, cells["paper"]), cells["review"])
        for row, cells in survey.cells("paper", "review")
        for number in offspring.get(id(row), [])
    )
    for _, alike in groupby(found, key=lambda entry: type(entry[1])):
        chunk, size = [], 0
        for entry in alike:
            chunk.append(entry)
            if (size := size + len(entry[1])) > _SHARD_BYTES:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk


def _paper(folder: Location, row: Row, cell: str | bytes | None) -> str | bytes:
    if row.file is None:
        return cell or ""
    if row.file.is_local and folder.is_local:  # Relative, so that the two folders can move together.
        return posixpath.relpath(row.file.path, folder.path)
    return f"file://{pathname2url(row.file.path)}" if row.file.is_local else str(row.file)
