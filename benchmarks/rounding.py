"""How far bfloat16 moves a score: python benchmarks/rounding.py TABLE.parquet"""

import sys

import numpy as np
import pandas as pd

from selfcond.method import catalogue, pieces
from selfcond.method.estimator import gain
from selfcond.method.loop import ask
from selfcond.method.requests import Engine
from selfcond.method.score import Case
from selfcond.proxy import loading
from selfcond.proxy.literal import LiteralEngine
from selfcond.proxy.shared import SharedPrefixEngine
from selfcond.proxy.tokenizer import portable

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVIEWS, PAPER_TOKENS, REVIEW_TOKENS = 12, 512, 300


def main(table: str) -> None:
    checkpoint = loading.find(MODEL)
    tokenizer = portable(loading.load_tokenizer(checkpoint))
    exact, rounded = (loading.load_model(checkpoint, dtype, "cpu") for dtype in ("float32", "bfloat16"))
    engines: dict[str, Engine] = {
        "bfloat16": SharedPrefixEngine(rounded),
        "bfloat16, packed differently": SharedPrefixEngine(rounded, budget=1),
        "bfloat16, whole passes": LiteralEngine(rounded),
        "float32": SharedPrefixEngine(exact),
    }
    scores: dict[str, list[float]] = {name: [] for name in engines}
    for row in pd.read_parquet(table).sample(REVIEWS, random_state=0).itertuples():
        context = pieces.context(tokenizer, row.title, row.paper, pieces.INSTRUCTION, PAPER_TOKENS)
        target = pieces.target(tokenizer, row.review, REVIEW_TOKENS)
        requests = ask(catalogue.parse("words:draws=1"), Case(context, context, target, tokenizer))
        for name, engine in engines.items():
            scores[name].append(gain(*engine.score(requests)))
    ours = scores.pop("bfloat16")
    for name, theirs in scores.items():
        print(f"Largest difference from {name}: {np.abs(np.subtract(ours, theirs)).max():.1e}")


if __name__ == "__main__":
    main(sys.argv[1])
