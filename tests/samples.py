"""Model-written rows for tests, and ways to read what became of them."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pymupdf
import pytest

WORDS = "the model loss proof baseline lacks seeds table ablation novel bound is unclear why data noise".split()  # noqa: SIM905


def prose(seed, words=20):
    return " ".join(random.Random(seed).choices(WORDS, k=words)) + "."


def rows(papers=3, reviews=2):
    return [
        {
            "review_id": f"{paper}-{review}",
            "paper_id": str(paper),
            "paper": prose(f"paper {paper}", 60),
            "review": prose(f"review {paper} {review}"),
            "regime": ["MP", "FD"][review % 2],
        }
        for paper in range(papers)
        for review in range(reviews)
    ]


def write(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    names = dict.fromkeys(name for row in table for name in row)
    pq.write_table(pa.table({name: [row.get(name) for row in table] for name in names}), path)
    return path


def pdf(text, **options):
    with pymupdf.open() as document:
        document.new_page().insert_textbox((72, 72, 500, 700), text)
        return document.tobytes(no_new_id=True, **options)


def scores(run):
    return pq.read_table(f"{run}/scores").to_pylist()


def column(run, name="score"):
    """By review, for a run with one method. No review may be there twice."""
    table = scores(run)
    found = {row["review_id"]: row[name] for row in table}
    assert len(found) == len(table)
    return found


def assert_same_scores(run, expected):
    assert (run / "_SUCCESS").exists()
    assert column(run) == pytest.approx(expected, abs=1e-4)
    keys = pq.read_table(run / "tokens")["result_key"].to_pylist()
    assert len(keys) == len(set(keys))


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()}
