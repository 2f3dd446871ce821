"""The tables of docs/accuracy.md, in Markdown, from the ids and scores in results/: python benchmarks/accuracy.py"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from selfcond.analysis import metrics
from selfcond.analysis.conformal import PERMITTED, rank
from selfcond.analysis.learning import weigh
from selfcond.method import names

Row = dict[str, str]

RESULTS = Path(__file__).with_name("results")
CORPORA = {"saha": "Saha et al.", "prism": "PeerPrism"}
TRIALS = {
    ("saha", "saha"): "Saha et al., on its other papers",
    ("prism", "prism"): "PeerPrism, on its other papers",
    ("prism early", "prism late"): "PeerPrism to 2022, on its later years",
    ("saha open", "saha"): "Saha et al.'s open models, on all its generators",
    ("prism open", "prism"): "PeerPrism's open models, on all its generators",
    ("saha", "prism"): "Saha et al., on PeerPrism",
    ("prism", "saha"): "PeerPrism, on Saha et al.",
    ("saha", "saha halved"): "Saha et al., on the first half of each review",
    ("prism", "prism halved"): "PeerPrism, on the first half of each review",
    ("saha", "humanised"): "Saha et al., on humanised reviews",
}


def share(reviews: pd.DataFrame, column: str = "flagged") -> str:
    if reviews.empty:
        return "–"
    papers = reviews.groupby("paper_id")[column].agg(["sum", "size"]).astype(float)
    weights = np.concatenate(list(metrics.resample_papers(papers.index.to_series())))
    low, high = 100 * np.quantile((weights @ papers["sum"]) / (weights @ papers["size"]), [0.025, 0.975])
    return f"{reviews[column].mean():.1%} ({low:.1f}–{high:.1f})"


def auc(reviews: pd.DataFrame, higher: str, lower: str) -> str:
    return "{:.2f} ({:.2f}–{:.2f})".format(*metrics.auc(*(reviews[reviews.regime == it] for it in (higher, lower))))


def threshold(reviews: pd.DataFrame, rate: float = 0.05) -> float:
    """The lower of H's and MP's, on the sample itself."""
    classes = (np.sort(reviews.score[reviews.regime == regime]) for regime in PERMITTED)
    return min(scores[rank(len(scores), rate) - 1] for scores in classes)


def caught(reviews: pd.DataFrame, among: pd.DataFrame) -> str:
    return f"{(among.score < threshold(reviews)).sum()} of {len(among)}"


def by_trial(wording: pd.DataFrame, column: str) -> Iterator[Row]:
    for (reference, archive), name in TRIALS.items():
        reviews = wording[(wording.reference == reference) & (wording.archive == archive)]
        row = {"Learned from": name}
        if column == "by_product":
            row["`--fpr`"] = " or ".join(f"{it:g}" for it in sorted(set(reviews.fpr)))
        labels = {"FD": "FD caught", "H": "H flagged", "MP": "MP flagged"}
        yield row | {label: share(reviews[reviews.regime == regime], column) for regime, label in labels.items()}


def by_generator(wording: pd.DataFrame, scores: pd.DataFrame) -> Iterator[Row]:
    for corpus, name in CORPORA.items():
        sample = scores[(scores.corpus == corpus) & (scores.variant == "plain") & (scores.family == "unquoted")]
        for generator, reviews in wording[(wording.archive == corpus) & (wording.regime == "FD")].groupby("generator"):
            yield {
                "Corpus": name,
                "Generator": str(generator),
                "Learned from all, at 1%": share(reviews[reviews.reference == corpus]),
                "From open models, at 1%": share(reviews[reviews.reference == f"{corpus} open"]),
                "`unquoted` alone, at 5%": caught(
                    sample, sample[(sample.regime == "FD") & (sample.generator == generator)]
                ),
            }


def by_score(scores: pd.DataFrame) -> Iterator[Row]:
    control = scores[scores.family == "beyond"].assign(family="shortness", score=lambda it: -it.review_words)
    scores = pd.concat([scores, control])
    for corpus, name in CORPORA.items():
        for family, reviews in scores[scores.corpus == corpus].groupby("family", sort=False):
            plain, borrowing, humanised = (reviews[reviews.variant == it] for it in ("plain", "abstract", "humanised"))
            yield {
                "Corpus": name,
                "Score": "Shortness" if family == "shortness" else f"`{family}`",
                **{f"{a} over {b}": auc(plain, a, b) for a, b in [("H", "FD"), ("MP", "FD"), ("H", "MP")]},
                "FD caught": caught(plain, plain[plain.regime == "FD"]),
                "H flagged": caught(plain, plain[plain.regime == "H"]),
                "H with the abstract": caught(plain, borrowing),
                "Humanised FD caught": caught(plain, humanised) if len(humanised) else "–",
            }


def joined(wording: pd.DataFrame, scores: pd.DataFrame) -> Iterator[Row]:
    """Each half of the scored papers takes its weights from the other half."""
    sample = scores[(scores.variant == "plain") & (scores.family == "unquoted")]
    for (reference, archive), name in TRIALS.items():
        if archive in CORPORA:
            trial = wording[(wording.reference == reference) & (wording.archive == archive)]
            reviews = sample.merge(trial[["review_id", "wording"]], on="review_id")
            half = pd.factorize(reviews.paper_id, sort=True)[0] % 2
            both = pd.concat(
                sum(signal.part(reviews[column][half == n]) for column, signal in weigh(reviews[half != n]).items())
                for n in (0, 1)
            )
            signals = {"Score": reviews.score, "Wording": reviews.wording, "Both": both}
            judged = {label: reviews.assign(score=values) for label, values in signals.items()}
            yield {"Learned from": name} | {label: caught(it, it[it.regime == "FD"]) for label, it in judged.items()}


def by_length(scores: pd.DataFrame) -> Iterator[Row]:
    for limit, reviews in scores.groupby("limit"):
        means = reviews.groupby("regime").score.mean()
        yield {
            "Paper's tokens": f"{limit:,}",
            "MP over FD": auc(reviews, "MP", "FD"),
            "Mean of MP": f"{means.MP:.2f}",
            "Mean of FD": f"{means.FD:.2f}",
        }


def markdown(rows: Iterable[Row]) -> str:
    table = pd.DataFrame(rows)
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def tables() -> dict[str, str]:
    wording, scores = pd.read_parquet(RESULTS / "wording.parquet"), pd.read_csv(RESULTS / "confirm.csv")
    scores["family"] = [names.split(method)[0] for method in scores.method]
    return {
        "Caught and flagged, at 1%": markdown(by_trial(wording, "flagged")),
        "By generator": markdown(by_generator(wording, scores)),
        "With a small reference": markdown(by_trial(wording, "by_product")),
        "The score alone, at 5%": markdown(by_score(scores)),
        "Both signals, at 5%": markdown(joined(wording, scores)),
        "How much of the paper": markdown(by_length(pd.read_csv(RESULTS / "length.csv"))),
    }


if __name__ == "__main__":
    for title, table in tables().items():
        print(title, table, sep="\n\n", end="\n\n")
