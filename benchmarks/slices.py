"""The slices that accuracy is measured on: python benchmarks/slices.py BENCHMARK.parquet HUMANIZED.parquet FOLDER"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd


def main(benchmark: str, humanized: str, folder: str) -> None:
    reviews = pd.read_parquet(benchmark).sort_values("review_id").sample(frac=1, random_state=0)
    papers = reviews.drop_duplicates("paper_id").set_index("paper_id")[["title", "paper"]]
    one_of_each = reviews[reviews.regime != "PI"].drop_duplicates(["paper_id", "regime"])
    thirty = one_of_each[one_of_each.paper_id.isin(papers.index[:30])]
    pairs = thirty[thirty.regime != "H"]
    others = papers[:30].set_axis(np.roll(papers.index[:30], 1))
    disguised = pd.read_parquet(humanized)
    in_both = papers.index[papers.index.isin(disguised.paper_id)][:25]
    tables = {
        "thirty": thirty,
        "rest": reviews.drop(thirty.index),
        "twenty": thirty[thirty.paper_id.isin(papers.index[:20])],
        "pairs": pairs,
        "twenty-pairs": pairs[pairs.paper_id.isin(papers.index[:20])],
        "other-paper": pairs.drop(columns=others.columns).join(others, on="paper_id"),
        "humanized": disguised[disguised.paper_id.isin(in_both)],
        "plain": reviews[reviews.paper_id.isin(in_both) & (reviews.regime == "MP")],
    }
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_parquet(Path(folder, f"{name}.parquet"), index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
