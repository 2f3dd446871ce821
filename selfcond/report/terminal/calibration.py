"""These functions tell the user what a new calibration or a new wording model can do."""

import numpy as np
import pandas as pd
from rich.console import Console

from selfcond.evaluation.comparisons import FALSE_POSITIVE_RATES
from selfcond.files.printable import printable
from selfcond.report.formatting import percent, table
from selfcond.screening.calibration import Calibration
from selfcond.screening.conformal import papers_needed
from selfcond.screening.forecast import Forecast
from selfcond.screening.wording.trained import Trained


def show_forecast(forecast: Forecast, console: Console) -> None:
    calibration, rates = forecast.calibration, forecast.rates()
    _show_origin(calibration, console)
    if len(rates):
        rows = (
            [
                percent(it.fpr),
                " and ".join(it.guaranteed) or "–",
                ", ".join(f"{start:,}" for start in it.band_starts),
                f"{it.upper_bound:.2%}",
                _share(it.caught),
            ]
            for it in rates.itertuples()
        )
        labels = ["--fpr", "Guaranteed for", "Bands start at (words)"]
        console.print(table("\nAt each false-alarm rate", labels, ["Upper bound", "FD caught"], rows))
        console.print(
            "The rate is a mean over the references that one might have drawn. With 95% confidence, "
            "this one flags neither H nor MP reviews more often than the upper bound."
        )
    if calibration.leader:
        console.print(
            "Where the rate is not guaranteed, it was measured on other venues' reviews. The share caught is what the "
            "wording model's training measured for generators that it had never seen, at its built-in threshold. "
            "Expect fewer if this reference has tightened that."
        )
    for fpr in sorted({*FALSE_POSITIVE_RATES} - {*rates.fpr}) if not calibration.leader else ():
        console.print(f"A rate of {percent(fpr)} would take H and MP reviews of {papers_needed(fpr):,} papers.")
    if (caught := forecast.by_generator()) is not None and caught.empty:
        console.print("There are no FD reviews to forecast from. `selfcond generate delegated` makes them.")
    elif caught is not None:
        lines = zip(caught.index.fillna("not named"), caught.reviews, map(_share, caught.caught), strict=True)
        console.print(table(f"\nFD caught at --fpr {forecast.fpr:g}", ["Generator"], ["Reviews", "Caught"], lines))


def show_trained(trained: Trained, console: Console) -> None:
    regimes = ("H", "MP", "FD")
    rows = (
        [it.name, *(f"{n:,}" for n in (it.papers, *(it.reviews.get(name, 0) for name in regimes)))]
        for it in trained.corpora
    )
    console.print(table(f"{trained.version} has learned from", ["Corpus"], ["Papers", *regimes], rows))
    console.print(f"Its thresholds support an --fpr of {trained.lowest_fpr_to_type:g} or more.")
    if trained.caught_unseen is not None:
        console.print(f"At 1%, expect it to catch {trained.caught_unseen:.0%} from generators that it has not seen.")


def _show_origin(calibration: Calibration, console: Console) -> None:
    console.print(printable(f"This calibration judges by {calibration.judged_by}."), style="bold", soft_wrap=True)
    if len(calibration.signals) > 1:
        shares = ", ".join(f"{name} {it.weight:.0%}" for name, it in calibration.signals.items())
        console.print(f"The signals share the weight: {shares}.")
    if calibration.learned_from:
        console.print(f"It has learned from {calibration.learned_from:,} papers. The others set the thresholds:")
    for regime, sample in calibration.reference.items():
        console.print(f"{regime}: {len(sample.paper):,} reviews of {len(np.unique(sample.paper)):,} papers")


def _share(share: float | None) -> str:
    return "not known" if pd.isna(share) else f"{share:.1%}"
