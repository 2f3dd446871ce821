"""Whole Parquet files, read and replaced in one step."""

from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from selfcond.storage import Location


def stack(tables: Iterable[pa.Table], schema: pa.Schema) -> pa.Table:
    """The rows of all, with at least the schema's columns. One that an older file lacks reads as null."""
    return pa.concat_tables([*tables, schema.empty_table()], promote_options="default")


def read_table(file: Location, columns: Sequence[str] | None = None) -> pa.Table:
    def read() -> pa.Table:
        with file.filesystem.open_input_file(file.path) as source:
            return pq.ParquetFile(source).read(columns)

    return file.with_retries(read)


def read_rows(file: Location, key: str, wanted: pa.Array, columns: Sequence[str]) -> list[pa.Table]:
    """By row group, the rows whose `key` is wanted. Groups that hold none are not read, beyond that one column."""

    def read() -> list[pa.Table]:
        with file.filesystem.open_input_file(file.path) as source:
            parquet = pq.ParquetFile(source)
            hits = (pc.is_in(parquet.read_row_group(n, [key])[key], wanted) for n in range(parquet.num_row_groups))
            return [parquet.read_row_group(n, columns).filter(hit) for n, hit in enumerate(hits) if pc.any(hit).as_py()]

    return file.with_retries(read)


def write_table(file: Location, table: pa.Table, rows_per_group: int | None = None) -> None:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", row_group_size=rows_per_group)
    file.write(sink.getvalue())
