"""Time `selfcond screen` with learned wording, at a conference's size: python benchmarks/screening.py TABLE

TABLE holds labelled reviews. Their texts are repeated, under new ids and with made-up scores.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import typer

from selfcond.parquet import write_table
from selfcond.runs.schema import RunRecord
from selfcond.storage import Location


def write_run(folder: Path, reviews: pd.DataFrame) -> None:
    """Each word stands for a token."""
    words = reviews.review.str.split().str.len()
    score = np.random.default_rng(0).normal(size=len(reviews)) - (reviews.regime == "FD")
    rows = reviews.assign(result_key=reviews.review_id, model="m", method="m", status="ok", score=score)
    rows = rows.assign(review_words=words)
    parts = [np.zeros(count, np.float32) for count in words]
    tokens = rows.assign(base_logprobs=parts, token_scores=parts, token_ends=list(map(np.arange, words)))
    run = Location.parse(folder)
    write_table(run / "scores/part-00000.parquet", pa.Table.from_pandas(rows.drop(columns="review"), None, False))
    write_table(run / "tokens/part-00000.parquet", pa.Table.from_pandas(tokens, None, False))
    record = RunRecord(task="score", model="m", settings={"revision": "0"}, methods=["m"])
    (run / "run.json").write(record.model_dump_json().encode())
    (run / "_SUCCESS").write(b"")


def main(table: Path, size: int = 76_000) -> None:
    reviews = pd.read_parquet(table).drop(columns="paper")
    archive = reviews.sample(size, replace=True, random_state=0, ignore_index=True)
    archive = archive.assign(review_id=archive.index.astype(str), paper_id=(archive.index // 4).astype(str))
    with tempfile.TemporaryDirectory() as name:
        write_run(Path(name, "reference"), reviews)
        write_run(Path(name, "archive"), archive)
        for command in ("calibrate reference --learn -o file", "screen archive --calibration file -o out --fpr 0.05"):
            began = time.perf_counter()
            subprocess.run([sys.executable, "-m", "selfcond", *command.split()], cwd=name, check=True)
            print(f"{command}: {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    typer.run(main)
