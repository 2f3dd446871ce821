"""The first stages: from shards to one row for each unit. Values travel pickled, in one binary column."""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import pyarrow as pa

from selfcond.errors import RowError, UsageError
from selfcond.inputs import cells
from selfcond.inputs.cells import digest
from selfcond.inputs.survey import Row, shard_cells
from selfcond.inputs.text import decode, tidy
from selfcond.pipeline.plan import Pick
from selfcond.pipeline.task import Item, Unit
from selfcond.storage import Location

_CHANGED = ("input_changed", "The input changed while the job ran. Run the command again.")
_BLOCK_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Member:
    """A picked row with its texts, or with the reason that they could not be had."""

    pick: Pick
    item: Item
    paper_cell: str | bytes | None
    fault: RowError | None = None


def packed(values: Sequence[object], **columns: Sequence[object]) -> pa.Table:
    return pa.table({"value": pa.array([pickle.dumps(value) for value in values], pa.large_binary()), **columns})


def unpacked(table: pa.Table) -> list:
    return [pickle.loads(value) for value in table["value"].to_pylist()]


def read_picks(table: pa.Table) -> Iterator[pa.Table]:
    """Shards and their picks in; members out, tagged with their unit."""
    for shard, picks in unpacked(table):
        block: list[Member] = []
        size = 0
        for member in members(shard, picks):
            block.append(member)
            size += len(member.item.review) + len(member.paper_cell or "")
            if size > _BLOCK_BYTES:
                yield packed(block, unit=[member.pick.unit for member in block])
                block, size = [], 0
        if block:
            yield packed(block, unit=[member.pick.unit for member in block])


def gather(table: pa.Table) -> pa.Table:
    """A unit's members in; one row out, which no later stage can split."""
    return packed([sorted(unpacked(table), key=lambda member: member.item.content)])


def assemble(members: Sequence[Member]) -> Unit:
    """Fetch the paper, and make sure that it is the one that the results will be filed under."""
    if faults := [member.fault for member in members if member.fault]:
        raise faults[0]
    items = [member.item for member in members]
    for member in members:
        if member.pick.brings_paper:
            return Unit(_paper(member.pick.row, member.paper_cell), member.pick.row.title, items)
    return Unit(None, None, items)


def _paper(row: Row, cell: str | bytes | None) -> str | bytes:
    content = cells.read_paper(row.file) if row.file else cell or ""
    if digest(content) != row.paper:
        raise RowError(*_CHANGED)
    if row.file is None or row.file.suffix == ".pdf":
        return content
    assert isinstance(content, bytes)
    try:
        text = tidy(decode(row.file, content))
    except UsageError as error:
        raise RowError("paper_unsupported", str(error)) from None
    if not text.strip():
        raise RowError("no_paper", f"{row.file} is empty.")
    return text


def members(shard: Location, picks: Sequence[Pick]) -> Iterator[Member]:
    waiting = {pick.row.index: pick for pick in picks}
    names = ("review", "paper") if any(pick.brings_paper for pick in picks) else ("review",)
    for index, found in enumerate(islice(_cells_with_retries(shard, names), max(waiting) + 1)):
        if (pick := waiting.get(index)) and digest(found.get("review")) == pick.row.review:
            del waiting[index]
            yield Member(
                pick, replace(pick.item, review=found["review"]), found.get("paper") if pick.brings_paper else None
            )
    for pick in waiting.values():
        yield Member(pick, pick.item, None, RowError(*_CHANGED))


def _cells_with_retries(shard: Location, names: Sequence[str]) -> Iterator[dict]:
    """When the store drops a read, start the shard again and skip what has been given."""
    given = 0
    rows = shard_cells(shard, names)

    def take() -> dict | None:
        nonlocal rows
        try:
            return next(rows, None)
        except OSError:
            rows = islice(shard_cells(shard, names), given, None)
            raise

    try:
        while (row := shard.with_retries(take)) is not None:
            given += 1
            yield row
    except (UsageError, FileNotFoundError):  # It was readable a moment ago, so its rows count as changed.
        return
