"""Whole Parquet files, read and replaced in one step."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from selfcond.storage import Location


def read_table(file: Location, columns: Sequence[str] | None = None) -> pa.Table:
    def read() -> pa.Table:
        with file.filesystem.open_input_file(file.path) as source:
            return pq.ParquetFile(source).read(columns)

    return file.with_retries(read)


def read_rows(file: Location, key: str, wanted: pa.Array, columns: Sequence[str]) -> pa.Table:
    """The rows whose `key` is wanted. Row groups that hold none are not read, beyond that one column.

    Columns that the file lacks are left out: it may have been written before they were added.
    """

    def read() -> pa.Table:
        with file.filesystem.open_input_file(file.path) as source:
            parquet = pq.ParquetFile(source)
            held = [name for name in columns if name in parquet.schema_arrow.names]
            hits = (pc.is_in(parquet.read_row_group(n, [key])[key], wanted) for n in range(parquet.num_row_groups))
            found = [parquet.read_row_group(n, held).filter(hit) for n, hit in enumerate(hits) if pc.any(hit).as_py()]
            return pa.concat_tables([parquet.schema_arrow.empty_table().select(held), *found])

    return file.with_retries(read)


def write_table(file: Location, table: pa.Table, rows_per_group: int | None = None) -> None:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", row_group_size=rows_per_group)
    file.write(sink.getvalue())
