"""What float8 and the fast parser do to scores and flags, from the scores in results/: python benchmarks/drift.py

--table names reviews whose papers are PDFs, and first scores them under both parsers.
"""

from pathlib import Path

import pandas as pd
import typer

from selfcond import Scorer

RESULTS = Path(__file__).with_name("results")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def measure_parsers(table: Path) -> None:
    reviews = pd.read_parquet(table).assign(paper=lambda it: [str(table.parent / name) for name in it.paper])
    scores = pd.concat(
        Scorer(MODEL, hints="unquoted", parser=name, max_paper_tokens=2048, dtype="float32")(reviews).assign(
            parser=name
        )
        for name in ("layout", "fast")
    )
    scores[["parser", "review_id", "regime", "score"]].round(4).to_csv(RESULTS / "parsers.csv", index=False)


def flags(reviews: pd.DataFrame) -> pd.Series:
    """Below every permitted review that was scored the same way."""
    return reviews.score < reviews.score[reviews.regime.isin(["H", "MP"])].min()


def compare(name: str, exact: pd.DataFrame, other: pd.DataFrame) -> None:
    exact, other = (it.set_index("review_id").sort_index() for it in (exact, other))
    change = other.score - exact.score
    print(
        f"{name}, on {len(exact)} reviews whose scores have a deviation of {exact.score.std():.2f}: a shift of "
        f"{change.mean():+.3f}, a typical change of {change.abs().median():.3f} and a largest of "
        f"{change.abs().max():.3f}. {flags(exact).sum()} flags became {flags(other).sum()}, and "
        f"{(flags(exact) != flags(other)).sum()} differ."
    )


def main(table: Path | None = None) -> None:
    if table:
        measure_parsers(table)
    length, float8, parsers = (pd.read_csv(RESULTS / f"{it}.csv") for it in ("length", "float8", "parsers"))
    compare("float8", length[length.limit == float8.limit[0]], float8)
    compare("The fast parser", parsers[parsers.parser == "layout"], parsers[parsers.parser == "fast"])


if __name__ == "__main__":
    typer.run(main)
