"""The demo runs the real job, PDFs included, on a sample that is small enough for a laptop, and then audits it."""

import tempfile
from pathlib import Path

from selfcond.api.screening import Reporting
from selfcond.auditing.audit import CALIBRATION
from selfcond.demo import sample
from selfcond.files import parquet
from selfcond.flags import Running
from selfcond.inputs.shards import find_shards
from selfcond.pipeline import job
from selfcond.report.review_record import write_gallery
from selfcond.report.summary import Report
from selfcond.runs.run import Run
from selfcond.screening.calibrating import without_reference
from selfcond.screening.judging import screen
from selfcond.screening.reviews import read_reviews
from selfcond.screening.signals.wording import WordingSignal
from selfcond.tasks.score.settings import ScoreSettings

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SAMPLE = (
    "The sample is twelve model-written reviews of four made-up papers. Those labelled FD are written as a chatbot "
    "would write them from the paper alone. Those labelled PI make points of their own, as a hurried reviewer would."
)
SCORE = (
    f"The score is computed with {MODEL}, which is far too small for real decisions. A higher score means that a "
    "review says more beyond its paper."
)
NEXT = "To audit your own reviews, run: selfcond audit YOUR_REVIEWS.csv -o audit"


def score(output: str) -> Run:
    """Score the sample as a Ray job, and keep its reviews and a page of their scores in the run's folder."""
    with tempfile.TemporaryDirectory() as folder, job.executor_for(running := Running(device="cpu")) as executor:
        reviews = sample.write(Path(folder)).drop_columns("paper")
        run = job.run(ScoreSettings(MODEL), find_shards([folder]), output, running, executor)
    parquet.write_table(run.folder / "sample.parquet", reviews)
    write_gallery(run, run.folder / "reviews.html")
    return run


def audit(run: Run) -> Report:
    """Judge the sample as an audit with no reference does, with the run's scores in the records."""
    folder, texts = run.folder / "audit", [str(run.folder / "sample.parquet")]
    reviews, reporting = read_reviews([str(run.folder)], texts=texts), Reporting()
    screening = screen(reviews, without_reference(WordingSignal()), reporting.fpr, reporting.prepare(reviews, folder))
    screening.calibration.write(folder / CALIBRATION)
    low = (
        "The flags come from the wording, whose value is about 0 for a permitted review and −1 for a delegated one. "
        f"A value under {screening.thresholds.threshold(int(reviews.rows.review_words.median())):.2f} counts as low. "
        "Most of these reviews are shorter than real ones, and a short delegated review is often missed."
    )
    introduction = [f"This is a demo. {SAMPLE}", low, f"{SCORE} It raises no flag here.", NEXT]
    return reporting.write(screening, folder, texts, str(folder / CALIBRATION), introduction)
