"""The whole job's rate beside the engine's own, on the same tokens: python benchmarks/job.py TABLE.parquet"""

import sys
import tempfile
import time

import pandas as pd

from selfcond.inputs.frames import frames
from selfcond.method import pieces
from selfcond.method.requests import Request
from selfcond.pipeline.job import Options, run
from selfcond.proxy import loading
from selfcond.proxy.engine import choose_engine
from selfcond.proxy.tokenizer import portable
from selfcond.runs.run import Run
from selfcond.tasks.score.settings import ScoreSettings

PAPERS = 20
SETTINGS = ScoreSettings(
    "HuggingFaceTB/SmolLM2-135M-Instruct", ["words:draws=2"], max_paper_tokens=1024, max_review_tokens=300
)


def main(table: str) -> None:
    rows = pd.read_parquet(table)
    rows = rows[rows.paper_id.isin(rows.paper_id.unique()[:PAPERS])].groupby("paper_id").head(2)
    arrivals: dict[int, float] = {}

    def note(done: int, _: int) -> None:
        arrivals.setdefault(done, time.perf_counter())

    with tempfile.TemporaryDirectory() as folder:
        record = run(SETTINGS, frames(rows), folder, Options(progress=note))
        finished = Run(folder)
        scores = finished.scores().to_pandas()
        detail = finished.tokens(scores.result_key).to_pandas()
    # Start-up ends with the first unit. Results are stored as they arrived, so the engine is timed on the others.
    job_seconds = arrivals[len(rows)] - arrivals[min(done for done in arrivals if done)]
    passes = detail[["result_key", "review", "hints"]].merge(scores[["result_key", "paper_id"]])
    papers = list(passes.groupby("paper_id", sort=False))[1:]
    engine_seconds = _engine_seconds(rows.groupby("paper_id").first(), papers, record.settings["dtype"])
    print(f"{len(papers)} papers: the job took {job_seconds:.1f} s, and the engine alone {engine_seconds:.1f} s")
    print(f"The job keeps {engine_seconds / job_seconds:.0%} of the engine's rate.")


def _engine_seconds(texts: pd.DataFrame, papers: list[tuple[str, pd.DataFrame]], dtype: str) -> float:
    checkpoint = loading.find(SETTINGS.model)
    tokenizer = portable(loading.load_tokenizer(checkpoint))
    engine = choose_engine(loading.load_model(checkpoint, dtype, "cpu"), print)
    seconds = 0.0
    for name, reviews in papers:
        paper = texts.loc[name]
        context = pieces.context(
            tokenizer, paper.title, paper.paper, pieces.INSTRUCTION, SETTINGS.max_paper_tokens or 0
        )
        requests = [
            Request(context, pieces.bridge(tokenizer, hint), tuple(tokenizer.ids(f" {row.review}")))
            for row in reviews.itertuples()
            for hint in (None, *row.hints)
        ]
        began = time.perf_counter()
        list(engine.score(requests))
        seconds += time.perf_counter() - began
    return seconds


if __name__ == "__main__":
    main(sys.argv[1])
