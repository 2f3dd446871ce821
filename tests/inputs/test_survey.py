import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from selfcond.errors import UsageError
from selfcond.inputs import survey as surveying
from selfcond.inputs.file_digests import FileDigests
from selfcond.inputs.shards import find_shards
from selfcond.storage import Location
from tests.samples import rows, write


def survey(*inputs):
    files = FileDigests(Location.parse("/no/such/memory"))
    return surveying.survey(find_shards(inputs), files, ("paper", "review"), needs_paper=True)


def content(found):
    pairs = zip(found.rows, found.carried.to_pylist(), strict=True)
    return sorted((row.paper, row.review, sorted(carried.items())) for row, carried in pairs)


def as_spark_does(frame, path):
    path.mkdir()
    frame.to_parquet(path / "part-00000-c000.snappy.parquet")
    for name in ("_SUCCESS", ".part-00000-c000.snappy.parquet.crc", "._junk.parquet"):
        (path / name).touch()


WRITERS = {
    "pandas with an index": lambda frame, path: frame.iloc[[3, 0, 1, 2, 5, 4]].to_parquet(path),
    "pandas indexed by id": lambda frame, path: frame.set_index("review_id").to_parquet(path),
    "categories": lambda frame, path: frame.astype("category").to_parquet(path),
    "partitions": lambda frame, path: frame.to_parquet(path, partition_cols=["regime"]),
    "float ids": lambda frame, path: frame.astype({"paper_id": float}).to_parquet(path),
    "other headers": lambda frame, path: frame.rename(columns=lambda n: n.replace("_", " ").title()).to_parquet(path),
    "polars": lambda frame, path: pl.from_pandas(frame).write_parquet(path),
    "duckdb": lambda frame, path: duckdb.from_arrow(pa.table(frame)).write_parquet(str(path)),
    "spark": as_spark_does,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_parquet_reads_alike_whoever_wrote_it(tmp_path, writer):
    WRITERS[writer](pd.DataFrame(rows()), tmp_path / "theirs.parquet")
    assert content(survey(tmp_path / "theirs.parquet")) == content(survey(write(tmp_path / "ours.parquet", rows())))


def test_shards_may_differ_in_columns_and_types(tmp_path):
    base = {"paper": "P", "review": "R"}
    write(tmp_path / "a.parquet", [base | {"review_id": 1, "rating": 6, "year": 2019, "confidence": 3, "regime": None}])
    write(tmp_path / "b.parquet", [base | {"review_id": "007", "rating": "8: accept", "confidence": 2.5}])
    write(tmp_path / "c.parquet", [base | {"review_id": 12.0, "regime": "Machine polished", "year": None}])
    pq.write_table(
        pa.table({"paper": pa.array([], pa.string()), "review": pa.array([], pa.string())}), tmp_path / "d.parquet"
    )
    found = survey(tmp_path).carried.to_pydict()
    assert found["review_id"] == ["1", "007", "12"] and found["rating"] == ["6", "8: accept", None]
    assert found["year"] == [2019, None, None] and found["confidence"] == [3, 2.5, None]
    assert found["regime"] == [None, None, "MP"]


def test_derived_ids_do_not_depend_on_row_order(tmp_path):
    table = [{"paper": "P", "review": review, "regime": regime} for review, regime in ["AH", ("A", "FD"), "AH", "BH"]]
    forward = survey(write(tmp_path / "forward.parquet", table))
    assert content(forward) == content(survey(write(tmp_path / "backward.parquet", table[::-1])))
    assert len(set(forward.carried["review_id"].to_pylist())) == 4 and forward.repeats == 0


def test_equal_rows_collapse_and_any_other_clash_is_an_error(tmp_path):
    found = survey(write(tmp_path / "a.parquet", rows()), write(tmp_path / "b.parquet", rows()[:2]))
    assert (len(found.rows), found.repeats) == (6, 2)
    write(tmp_path / "b.parquet", [rows()[1] | {"regime": "H"}])
    with pytest.raises(
        UsageError, match=r"'0-1' names both row 2 of .*a.parquet and row 1 of .*b.parquet, which differ in regime"
    ):
        survey(tmp_path)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([{"paper": "P", "review": "R", "regime": "AI"}], "'AI' is not a regime.*row 1 of"),
        ([{"paper": 17, "review": "R"}], "paper holds int64 values, not text"),
        ([{"paper": "P", "review": b"\xff"}], "not valid UTF-8"),
        ([{"paper": "P", "review": "R", "Review": "S"}], "two columns named review"),
    ],
)
def test_unusable_columns_are_named(tmp_path, table, message):
    with pytest.raises(UsageError, match=message):
        survey(write(tmp_path / "a.parquet", table))


def test_unusable_files_are_named(tmp_path):
    with pytest.raises(UsageError, match="holds no Parquet"):
        survey(tmp_path)
    with pytest.raises(UsageError, match="does not exist"):
        survey(tmp_path / "typo")
    torn = write(tmp_path / "torn.parquet", rows())
    torn.write_bytes(torn.read_bytes()[:-20])
    with pytest.raises(UsageError, match=r"torn\.parquet cannot be read"):
        survey(tmp_path)


def test_rows_past_a_limit_are_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(surveying, "MAX_REVIEWS_PER_PAPER", 2)
    table = [
        *rows(1, 3)[::-1],
        {"paper": "p" * 20_000_001, "review": "R"},
        {"paper": "P", "review": "R", "title": "t" * 10_001},
    ]
    faults = [row.paper_fault and row.paper_fault.status for row in survey(write(tmp_path / "a.parquet", table)).rows]
    assert faults == ["too_many_reviews", None, None, "paper_too_large", "paper_too_large"]
