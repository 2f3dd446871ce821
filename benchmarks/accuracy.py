"""The tables of docs/accuracy.md, in Markdown: python benchmarks/accuracy.py RUNS_FOLDER"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from selfcond.analysis import metrics
from selfcond.analysis.pooling import read_scores
from selfcond.method import names
from selfcond.runs.run import Run
from selfcond.runs.statuses import OK

Row = dict[str, str]


def read(folder: Path) -> pd.DataFrame:
    scores = read_scores([Run(folder)], ["generator"])
    if not (scores.status == OK).all():
        sys.exit(f"{folder} has reviews without a score.")
    return scores.assign(family=[names.split(method)[0] for method in scores.method])


def contrast(scores: pd.DataFrame, higher: str, lower: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    return scores[scores.regime == higher], scores[scores.regime == lower]


def interval(estimate: metrics.Estimate) -> str:
    return "{:.2f} ({:.2f}–{:.2f})".format(*estimate)


def separation(name: str, scores: pd.DataFrame) -> Row:
    matched, pairs = metrics.matched_auc(*contrast(scores, "MP", "FD"))
    row = {
        "Score": name,
        "MP over FD": interval(metrics.auc(*contrast(scores, "MP", "FD"))),
        f"Matched in length, {pairs:,} pairs": f"{matched:.2f}",
    }
    if (scores.regime == "H").any():
        row |= {f"H over {lower}": interval(metrics.auc(*contrast(scores, "H", lower))) for lower in ("FD", "MP")}
    return row


def with_controls(scores: pd.DataFrame) -> Iterator[Row]:
    for family, group in scores.groupby("family"):
        yield separation(f"`{family}`", group)
    reviews = scores.dropna(subset="base_logprob").drop_duplicates("review_id")
    yield separation("Low `base_logprob`", reviews.assign(score=-reviews.base_logprob))
    yield separation("Shortness", reviews.assign(score=-reviews.review_words))


def by_generator(scores: pd.DataFrame) -> Iterator[Row]:
    polished, delegated = contrast(scores, "MP", "FD")
    for generator, group in delegated.groupby("generator"):
        yield {
            "Generator of FD": f"{generator}, {len(group)} reviews",
            "`beyond`": interval(metrics.auc(polished, group)),
            "Low `base_logprob`": interval(metrics.auc(group, polished, "base_logprob")),
        }


def by_condition(conditions: dict[str, pd.DataFrame]) -> Iterator[Row]:
    for name, scores in conditions.items():
        row = {"Condition": name}
        for family in ("words", "beyond"):
            polished, delegated = contrast(scores[scores.family == family], "MP", "FD")
            row[f"`{family}`: MP over FD"] = interval(metrics.auc(polished, delegated))
            row[f"`{family}`: means"] = f"{polished.score.mean():.2f}, {delegated.score.mean():.2f}"
        yield row


def show(title: str, rows: Iterable[Row]) -> None:
    table = pd.DataFrame(rows).fillna("–")
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n")


def main(folder: Path) -> None:
    runs = {run.name: read(run) for run in folder.iterdir() if (run / "_SUCCESS").exists()}
    rest, thirty, large = runs["rest"], runs["thirty"], runs["large"]
    show("The beyond score", with_controls(rest))
    print("\nMeans:", rest.groupby("regime").score.mean().round(2).to_dict())
    show("By generator", by_generator(rest))
    show("Beside other scores", with_controls(pd.concat([thirty, runs["binoculars"], runs["fast-detectgpt"]])))
    show("The larger proxy", with_controls(large))
    smaller = thirty[thirty.review_id.isin(large.review_id) & thirty.family.isin(large.family)]
    show("The smaller proxy", [*with_controls(smaller), separation("`words`, 10 draws", runs["ten-draws"])])
    conditions = {"The right paper": thirty, "No paper": runs["no-paper"], "Another paper": runs["other-paper"]}
    show("Does the paper matter?", by_condition(conditions))
    humanized = runs["humanized"]
    against_plain = pd.concat([runs["plain"], humanized[humanized.regime == "FD"]])
    show("Humanisers", by_condition({"FD alone": against_plain, "FD and MP": humanized}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
