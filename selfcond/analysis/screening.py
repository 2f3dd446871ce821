"""Judge every review of a run against a calibration."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from selfcond.analysis import conformal, patterns, resemblance
from selfcond.analysis.calibration import Calibration, Promise, promise
from selfcond.analysis.conformal import PERMITTED, Band, Sample
from selfcond.analysis.metrics import Estimate
from selfcond.analysis.pooling import one_method, read_scores, unfinished
from selfcond.errors import UsageError
from selfcond.runs.run import Run
from selfcond.runs.statuses import OK

TOO_SHORT = "too_short"
FAR_ABOVE = "Far above the human range. Sampling at a high temperature does this, and so can garbled text."
LONGER = "Longer than any review in the reference."
COLUMNS = pa.schema(
    dict.fromkeys(["review_id", "paper_id", "title", "url", "reviewer_id"], pa.string())
    | {"score": pa.float64(), "p_value": pa.float64(), "flagged": pa.bool_()}
    | {"reason": pa.string(), "note": pa.string()}
)


@dataclass(frozen=True)
class Screening:
    runs: Sequence[Run]
    calibration: Calibration
    promise: Promise
    reviews: pd.DataFrame  # The queue, lowest first, and after it the reviews that cannot be judged.
    reviewers: pd.Series  # Adjusted p-values of those who are low together.
    share: Estimate | None
    warnings: list[str]

    @property
    def judged(self) -> pd.DataFrame:
        return self.reviews.dropna(subset="p_value")

    @property
    def table(self) -> pa.Table:
        return pa.Table.from_pandas(self.reviews, COLUMNS, preserve_index=False).replace_schema_metadata()


def screen(runs: Sequence[Run], calibration: Calibration, fpr: float, method: str | None = None) -> Screening:
    """Give each review a `p_value` or a `reason`, with `flagged` and perhaps a `note`. Regimes are ignored."""
    reviews = read_scores(runs, ["title", "url", "reviewer_id", *resemblance.LABELS])
    for run in runs:
        calibration.require_match(run)
    reviews = one_method(reviews, method or calibration.method)
    if reviews.method[0] != calibration.method:
        raise UsageError(f"The calibration is for the method {calibration.method}, not {reviews.method[0]}.")
    reference = calibration.reference
    promised = promise(reference, fpr)
    bands = promised.bands

    reviews["p_value"] = conformal.p_values(bands, reviews.review_words, reviews.score.where(reviews.status == OK))
    reviews["flagged"] = reviews.p_value <= fpr
    reviews["reason"] = reviews.status.replace(OK, TOO_SHORT).where(reviews.p_value.isna())
    reviews["note"] = _notes(reviews, reference, bands)
    reviews = reviews.sort_values(["p_value", "score", "review_id"], ignore_index=True)

    scored, judged = reviews[reviews.status == OK], reviews.dropna(subset="p_value")
    warnings = unfinished(runs)
    if len(judged):
        warnings += resemblance.score_warnings(reference, bands, judged)
    if len(scored):
        warnings += resemblance.length_warnings(reference, scored)
        warnings += resemblance.profile_warnings(calibration.profile, resemblance.profile(runs, scored))
    share = patterns.low_information_share(judged, bands, fpr) if judged.paper_id.nunique() > 1 else None
    return Screening(runs, calibration, promised, reviews, patterns.low_reviewers(judged, bands), share, warnings)


def _notes(reviews: pd.DataFrame, reference: dict[str, Sample], bands: Sequence[Band]) -> pd.Series:
    notes = pd.Series(None, reviews.index, dtype="str")
    notes[reviews.review_words > max(reference[regime].words.max() for regime in PERMITTED)] = LONGER
    for band in bands:
        human = reference["H"].score[band.holds(reference["H"].words)]
        first, third = np.quantile(human, [0.25, 0.75])
        fence = max(human.max(), third + 3 * (third - first))  # Tukey's "far out", and above every human review.
        notes[band.holds(reviews.review_words) & (reviews.score > fence)] = FAR_ABOVE
    return notes
