"""The whole job beside the engine alone and the paper's procedure: python benchmarks/job.py TABLE"""

import tempfile
import time
from pathlib import Path

import pandas as pd
import typer

from selfcond.bench.baselines import WholePasses
from selfcond.bench.race import Contender, take_turns
from selfcond.bench.workload import CPU_MODEL, Review
from selfcond.inputs.frames import frames
from selfcond.method import pieces
from selfcond.method.requests import Request
from selfcond.pipeline.job import Options, run
from selfcond.proxy import loading
from selfcond.proxy.engine import choose_engine
from selfcond.proxy.tokenizer import portable
from selfcond.runs.run import Run
from selfcond.tasks.score.settings import ScoreSettings


def main(table: Path, paper_tokens: int = 6000, review_tokens: int = 600, reviews: int = 4, draws: int = 10) -> None:
    rows = pd.read_parquet(table)
    longest = rows[rows.paper.str.len() == rows.paper.str.len().max()]
    rows = longest.sort_values("review", key=lambda it: -it.str.len())[:reviews]
    opener = rows[:1].assign(review_id="opener", paper="A paper.", review="A review of it.")  # It ends the start-up.
    settings = ScoreSettings(CPU_MODEL, [f"words:draws={draws}"], 0, pieces.INSTRUCTION, paper_tokens, review_tokens)
    arrivals: dict[int, float] = {}

    def note(done: int, _: int) -> None:
        arrivals.setdefault(done, time.perf_counter())

    with tempfile.TemporaryDirectory() as folder:
        record = run(settings, frames(pd.concat([opener, rows])), folder, Options(progress=note))
        scores = Run(folder).scores().to_pandas().query("review_id != 'opener'")
        passes = Run(folder).tokens(scores.result_key).to_pandas()
    job = arrivals[1 + len(rows)] - arrivals[1]

    checkpoint = loading.find(CPU_MODEL)
    tokenizer = portable(loading.load_tokenizer(checkpoint))
    model = loading.load_model(checkpoint, record.settings["dtype"], "cpu")
    context = pieces.context(tokenizer, rows.title.iloc[0], rows.paper.iloc[0], pieces.INSTRUCTION, paper_tokens)
    asked: list[Review] = [
        [Request(context, pieces.bridge(tokenizer, hint), tuple(tokenizer.ids(f" {text}"))) for hint in (None, *hints)]
        for text, hints in zip(passes.review, passes.hints, strict=True)
    ]
    whole, engine = Contender("", WholePasses(model), timed_passes=1), Contender("", choose_engine(model, print))
    take_turns([whole, engine], [asked], model.device, lambda: None)
    print(f"{model.dtype}; a paper of {context.paper_tokens:,} tokens, reviews of {list(scores.review_tokens)}")
    for name, seconds in {"The paper's procedure": whole.seconds, "The engine": engine.seconds, "The job": job}.items():
        print(f"{name}: {seconds:.0f} s, {whole.seconds / seconds:.2f} times")


if __name__ == "__main__":
    typer.run(main)
