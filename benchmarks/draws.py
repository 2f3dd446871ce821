"""How the score's error falls with the number of draws: python benchmarks/draws.py TABLE.parquet"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

from selfcond.method import catalogue, pieces
from selfcond.method.estimator import gain
from selfcond.method.loop import ask
from selfcond.method.score import Case
from selfcond.proxy import loading
from selfcond.proxy.engine import choose_engine
from selfcond.proxy.tokenizer import portable

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVIEWS, PAPER_TOKENS, REVIEW_TOKENS, DRAWS = 18, 256, 256, 10
SEEDS = {"words": 1, "cover": 4}  # Independent draws show their error in one run; dependent ones need several.


def gains(table: str) -> Iterator[dict[str, np.ndarray]]:
    """For each sampled review, each family's gains: [seeds, draws]."""
    checkpoint = loading.find(MODEL)
    tokenizer = portable(loading.load_tokenizer(checkpoint))
    engine = choose_engine(loading.load_model(checkpoint, "float32", "cpu"), print)
    rows = pd.read_parquet(table).query("regime != 'PI'").groupby("regime").sample(REVIEWS // 3, random_state=0)
    for row in rows.itertuples():
        context = pieces.context(tokenizer, row.title, row.paper, pieces.INSTRUCTION, PAPER_TOKENS)
        target, found = pieces.target(tokenizer, row.review, REVIEW_TOKENS), {}
        for family, seeds in SEEDS.items():
            score = catalogue.parse(f"{family}:draws={DRAWS}")
            asked = (ask(score, Case(context, context, target, tokenizer, seed)) for seed in range(seeds))
            found[family] = np.array([[gain(base, it) for it in hinted] for base, *hinted in map(engine.score, asked)])
        yield found


def main(table: str) -> None:
    reviews = list(gains(table))
    words, cover = (np.stack([review[family] for review in reviews]) for family in SEEDS)  # [reviews, seeds, draws]
    one_draw = np.sqrt(words.var(axis=2, ddof=1).mean())
    print("draws  words   cover   (standard error of a score)")
    for count in range(1, DRAWS + 1):
        runs = np.lib.stride_tricks.sliding_window_view(cover, count, axis=2).mean(-1)  # any consecutive draws
        print(f"{count:5}  {one_draw / np.sqrt(count):.4f}  {np.sqrt(runs.var(axis=1, ddof=1).mean()):.4f}")
    offsets = cover.mean((1, 2)) - words.mean((1, 2))
    print(f"cover − words: {offsets.mean():.4f} ± {offsets.std(ddof=1) / np.sqrt(len(offsets)):.4f}")


if __name__ == "__main__":
    main(sys.argv[1])
