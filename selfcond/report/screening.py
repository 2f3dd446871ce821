"""A screening as two tables and one page."""

from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console

from selfcond.analysis import patterns
from selfcond.analysis.conformal import PERMITTED
from selfcond.analysis.explanation import explain_rows
from selfcond.analysis.learning import SIGNALS
from selfcond.analysis.screening import TOO_SHORT, Screening
from selfcond.inputs.regimes import REGIMES
from selfcond.parquet import write_table
from selfcond.report.pages import write_page
from selfcond.report.plots.embedded import against_reference
from selfcond.report.text import percent, printable, write_csv
from selfcond.runs.statuses import OK
from selfcond.storage import Location

TEXTS_SHOWN = 300
_VALUES = ("score", "wording", "combined")


def write(screening: Screening, folder: Location) -> None:
    reviews, judged, calibration = screening.reviews, screening.judged, screening.calibration
    label = "Score and wording, combined" if calibration.learned else "Score"
    write_page(
        folder / "report.html",
        "report.html",
        screening=screening,
        counts=_counts(screening),
        patterns=patterns,
        chart=against_reference(judged, calibration.reference, label) if len(judged) else None,
        explanations=explain_rows(screening.runs, judged.head(TEXTS_SHOWN)),
        data=_page_data(screening),
    )
    write_table(folder / "screening.parquet", screening.table)
    write_csv(folder / "screening.csv", reviews[screening.columns.names])


def show(screening: Screening, console: Console) -> None:
    counts, fpr = _counts(screening), screening.promise.fpr
    console.print(
        f"Flagged {counts['flagged']:,} of {counts['judged']:,} judged reviews, at a rate of {percent(fpr)}. "
        f"If every reviewer had kept the rules, up to about {counts['expected']:,} would be flagged all the same.\n"
        f"Not judged: {counts['too_short']:,} too short, {counts['not_scored']:,} not scored.",
        soft_wrap=True,
    )
    for warning in screening.warnings:
        console.print(printable(f"Warning: {warning}"), style="yellow", soft_wrap=True)


def _counts(screening: Screening) -> dict[str, float]:
    reviews, judged = screening.reviews, len(screening.judged)
    expected = screening.promise.fpr * judged
    return {
        "scored": (reviews.status == OK).sum(),
        "judged": judged,
        "flagged": reviews.flagged.sum(),
        "expected": round(expected) if expected >= 10 else float(f"{expected:.2g}"),
        "too_short": (reviews.reason == TOO_SHORT).sum(),
        "not_scored": (reviews.status != OK).sum(),
        "named": screening.judged.reviewer_id.notna().sum(),
    }


def _page_data(screening: Screening) -> dict[str, Any]:
    """What report.js needs, by column, which takes half the room that rows would."""
    reviews, bands, learned = screening.reviews, screening.promise.bands, screening.calibration.learned
    columns = reviews[[*screening.columns.names, "review_words", "error"]].round(dict.fromkeys(_VALUES, 4))
    columns["band"] = None
    for index, band in enumerate(bands):
        inside = band.holds(reviews.review_words) & reviews.p_value.notna()
        columns.loc[inside, "band"] = index
        for regime in PERMITTED:
            columns.loc[inside, regime] = band.at_or_below(regime, reviews.combined[inside])

    def outline(regime: str, scores: np.ndarray) -> dict[str, Any]:
        marks = np.quantile(scores, np.linspace(0, 1, min(len(scores), 200))).round(4).tolist()
        return {"regime": regime, "name": REGIMES[regime], "size": len(scores), "marks": marks}

    return {
        "reviews": {name: _packed(column) for name, column in columns.items()},
        "bands": [
            {
                "words": str(band),
                "threshold": band.threshold(screening.promise.fpr),
                "classes": [outline(regime, scores) for regime, scores in band.scores.items()],
            }
            for band in bands
        ],
        "reviewers": list(screening.reviewers.items()),
        "signals": learned and learned.model_dump(include=set(SIGNALS)),
        "rate": percent(screening.promise.fpr),
    }


def _packed(column: pd.Series) -> dict[str, list[Any]]:
    """A column's distinct values, and each row's position among them; −1 for null."""
    codes, values = pd.factorize(column)
    return {"values": values.tolist(), "codes": codes.tolist()}
