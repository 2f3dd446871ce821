"""The commands that read runs, and need no GPU."""

from typing import Annotated

import typer

from selfcond.cli.console import notes, results

Runs = Annotated[list[str], typer.Argument(metavar="RUN...", help="Run folders: paths or URIs.")]
OneRun = Annotated[str, typer.Argument(metavar="RUN", help="A run folder: a path or URI.")]
Method = Annotated[
    str | None, typer.Option("--method", help="Which method to read, such as words:ratio=0.3, if there are several.")
]


def evaluate(
    runs: Runs,
    by: Annotated[
        list[str] | None, typer.Option("--by", metavar="COLUMN", help="Also split by this column. May be repeated.")
    ] = None,
    rewrites: Annotated[
        bool, typer.Option("--rewrites", help="Measure how far MP reviews are from their originals. Loads a model.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="DIR", help="Also write CSV files and figures here.")
    ] = None,
) -> None:
    """Compare the regimes of labelled reviews: AUC, TPR, controls and the PI ladder."""
    from selfcond.analysis import evaluation
    from selfcond.report import evaluation as report
    from selfcond.runs.run import Run
    from selfcond.storage import Location

    opened, embedder = [Run(run) for run in runs], None
    if rewrites:
        from selfcond.proxy.embedding import SentenceEmbedder

        embedder = SentenceEmbedder()
    result = evaluation.evaluate(opened, by or [], embedder)
    if json:
        print(report.as_json(result))
    else:
        report.show(result, results)
    if output:
        report.write(result, Location.parse(output))
        notes.print(f"Tables and figures are in {output}", soft_wrap=True)


def explain(
    run: OneRun,
    review_id: Annotated[str, typer.Argument(metavar="REVIEW_ID", help="As in the run's scores.")],
    method: Method = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Write a printable HTML record instead.")
    ] = None,
) -> None:
    """Show one review with each token shaded by its gain."""
    from selfcond.analysis import explanation
    from selfcond.report import explanation as report
    from selfcond.runs.run import Run
    from selfcond.storage import Location

    result = explanation.explain(Run(run), review_id, method)
    if output:
        report.write(result, Location.parse(output))
        notes.print(f"The record is in {output}", soft_wrap=True)
    else:
        report.show(result, results)


def calibrate(
    runs: Runs,
    output: Annotated[str, typer.Option("--output", "-o", metavar="FILE", help="The JSON file to write.")],
    method: Method = None,
    learn: Annotated[
        bool, typer.Option("--learn", help="Also learn the wording of the FD reviews, and join it to the score.")
    ] = False,
    fpr: Annotated[
        float | None, typer.Option("--fpr", metavar="RATE", help="Show the share caught at this rate, by generator.")
    ] = None,
) -> None:
    """Learn what permitted reviews (H and MP) score, for `screen`."""
    from selfcond.analysis import calibration, pooling
    from selfcond.analysis.forecast import forecast
    from selfcond.report import calibration as report
    from selfcond.runs.run import Run
    from selfcond.storage import Location

    opened = [Run(run) for run in runs]
    result = calibration.calibrate(opened, method, learn, fpr)
    caught = None if fpr is None else forecast(calibration.read_reference(opened, method, learn), fpr, learn)
    result.write(Location.parse(output))
    report.show(result, results)
    if fpr and caught is not None:
        report.show_forecast(caught, fpr, learn, results)
    notes.print(*pooling.cautions(opened), f"The calibration is in {output}", sep="\n", soft_wrap=True)


def screen(
    runs: Runs,
    calibration: Annotated[str, typer.Option("--calibration", metavar="FILE", help="Written by `calibrate`.")],
    output: Annotated[str, typer.Option("--output", "-o", metavar="DIR", help="Where the report and tables go.")],
    fpr: Annotated[float, typer.Option("--fpr", help="The share of permitted reviews that may be flagged.")] = 0.01,
    method: Method = None,
) -> None:
    """List the reviews that are worth reading first, at a known rate of false alarms."""
    from selfcond.analysis import screening
    from selfcond.analysis.calibration import Calibration
    from selfcond.report import screening as report
    from selfcond.runs.run import Run
    from selfcond.storage import Location

    folder = Location.parse(output)
    result = screening.screen([Run(run) for run in runs], Calibration.read(Location.parse(calibration)), fpr, method)
    report.write(result, folder)
    report.show(result, results)
    notes.print(f"Open {folder / 'report.html'}", soft_wrap=True)
