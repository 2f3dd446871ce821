"""`selfcond score`: from the user's settings to a task, and the task to a finished run."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from selfcond.errors import UsageError
from selfcond.inputs.cells import digest
from selfcond.method.hints import DEFAULT, Method
from selfcond.method.pieces import INSTRUCTION, Limits
from selfcond.method.salience import fit_weights
from selfcond.papers.parser import PARSER_VERSION
from selfcond.pipeline.job import Job, Options, PathLike
from selfcond.pipeline.tasks.models import choose_dtype, placer
from selfcond.pipeline.tasks.scoring import ScoreTask
from selfcond.proxy.checkpoint import DEFAULT_MODEL
from selfcond.proxy.tokenizer import portable
from selfcond.runs.run import WEIGHTS, Run
from selfcond.runs.schema import RunRecord
from selfcond.storage import Location

log = logging.getLogger("selfcond")


@dataclass(frozen=True)
class Settings:
    """All that decides a score."""

    model: str = DEFAULT_MODEL
    hints: Sequence[str] = ()
    seed: int = 0
    instruction: str = INSTRUCTION
    max_paper_tokens: int | None = None
    max_review_tokens: int | None = None
    dtype: str = "auto"
    weights_from: PathLike | None = None
    trust_remote_code: bool = False


def run(inputs: PathLike | Iterable[PathLike], output: PathLike, wanted: Settings, options: Options) -> RunRecord:
    check(wanted)
    with Job(inputs, output, options) as job:
        task, extras = make_task(job, wanted)
        return job.run(task, placer(job, [task.checkpoint], task.dtype), extras)


def run_with_flags(inputs: PathLike | Iterable[PathLike], output: PathLike, flags: Mapping[str, Any]) -> RunRecord:
    wanted = {name: value for name, value in flags.items() if name in Settings.__dataclass_fields__}
    options = {name: value for name, value in flags.items() if name not in wanted}
    if unknown := options.keys() - (Options.__dataclass_fields__.keys() - {"progress"}):
        raise UsageError(f"score() has no option {min(unknown)}.")
    if isinstance(wanted.get("hints"), str):
        wanted["hints"] = [wanted["hints"]]
    return run(inputs, output, Settings(**wanted), Options(**options))


def check(wanted: Settings) -> None:
    """Refuse a wrong call before the input is read."""
    for setting in wanted.hints:
        Method.parse(setting)
    if (wanted.max_paper_tokens or 0) < 0 or (wanted.max_review_tokens is not None and wanted.max_review_tokens < 1):
        raise UsageError("--max-paper-tokens must be at least 0, and --max-review-tokens at least 1.")


def make_task(job: Job, wanted: Settings) -> tuple[ScoreTask, dict[str, bytes]]:
    """The task, and the files to keep with the run. A run's methods stay, and `hints` adds to them."""
    from selfcond.proxy import loading

    held = job.stored.methods if job.stored and job.stored.task == "score" else []
    methods = {method.name: method for method in map(Method.parse, [*held, *wanted.hints] or [DEFAULT])}
    checkpoint = loading.find(wanted.model, wanted.trust_remote_code)
    limits = Limits.for_window(checkpoint.window, wanted.max_paper_tokens, wanted.max_review_tokens)
    dtype = choose_dtype(job, wanted.dtype, [checkpoint])
    needs_weights = any(method.family.needs_weights for method in methods.values())
    weights = _weights(job, wanted.weights_from) if needs_weights else None
    if wanted.weights_from and not needs_weights:
        raise UsageError("--weights-from is for the keywords and sentences families, and --hints names neither.")
    record = RunRecord(
        task="score",
        model=checkpoint.name,
        methods=list(methods),
        settings={
            "revision": checkpoint.revision,
            "dtype": dtype,
            "seed": wanted.seed,
            "instruction": wanted.instruction,
            "max_paper_tokens": limits.paper,
            "max_review_tokens": limits.review,
            "parser": PARSER_VERSION,
            **({"weights": digest(weights)} if weights else {}),
        },
    )
    tokenizer = portable(loading.load_tokenizer(checkpoint))
    task = ScoreTask(
        record,
        checkpoint,
        dtype,
        wanted.seed,
        wanted.instruction,
        limits,
        methods,
        tokenizer,
        json.loads(weights) if weights else None,
    )
    return task, {WEIGHTS: weights} if weights else {}


def _weights(job: Job, source: PathLike | None) -> bytes:
    """The TF-IDF weights freeze at first use, so that reviews added later change no score."""
    if source is not None:
        return _stored_weights(Run(source).folder)
    if job.stored and "weights" in job.stored.settings:
        return _stored_weights(job.folder)
    log.info("Fitting TF-IDF weights on the input.")
    reviews = (cells["review"] for row, cells in job.survey.cells("review") if not row.review_fault)
    return json.dumps(fit_weights(reviews), sort_keys=True).encode()


def _stored_weights(folder: Location) -> bytes:
    try:
        return (folder / WEIGHTS).read()
    except FileNotFoundError:
        raise UsageError(f"{folder} has no {WEIGHTS}. Only a run with keywords or sentences has one.") from None
