"""`selfcond detector`: another detector as a task, writing the same tables as scoring."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from selfcond.detectors.catalogue import DETECTORS, Detector
from selfcond.errors import RowError, UsageError
from selfcond.method.pieces import Tokenizer
from selfcond.pipeline.job import Job, Options, PathLike
from selfcond.pipeline.placement import claim_device
from selfcond.pipeline.task import Batch, Item, Result, Unit, Worker
from selfcond.pipeline.tasks.models import choose_dtype, placer
from selfcond.pipeline.tasks.scoring import ScoreTables
from selfcond.proxy.checkpoint import Checkpoint
from selfcond.proxy.tokenizer import first_ids, portable
from selfcond.runs.schema import RunRecord

REVIEWS_PER_UNIT = 64


@dataclass(frozen=True)
class Settings:
    name: str
    model: str | None = None
    reference_model: str | None = None
    max_review_tokens: int | None = None
    dtype: str = "auto"
    trust_remote_code: bool = False


@dataclass
class DetectTask(ScoreTables):
    record: RunRecord
    detector: Detector
    checkpoints: list[Checkpoint]
    dtype: str
    limit: int
    tokenizer: Tokenizer = field(repr=False)

    def cost(self, characters: int, methods: Sequence[str]) -> float:
        return 1 / REVIEWS_PER_UNIT

    def preparer(self) -> Callable[[Unit], Batch]:
        def tokens(item: Item) -> tuple[list[int], bool]:
            return first_ids(self.tokenizer, self.detector.normalised(item.review), self.limit)

        return lambda unit: Batch(None, [(item, tokens(item)) for item in unit.items])

    def worker(self, device: str, warn: Callable[[str], None]) -> Worker:
        from selfcond.detectors.models import LoadedDetector

        device = claim_device(device, self.checkpoints[0].parameters)
        return partial(self._detect, LoadedDetector(self.detector, self.checkpoints, self.dtype, device))

    def _detect(
        self, measure: Callable[[Sequence[int]], float], _: None, parts: Sequence[tuple[Item, tuple[list[int], bool]]]
    ) -> Iterator[list[Result]]:
        for item, (ids, truncated) in parts:
            if len(ids) < 2:
                yield item.failures(RowError("too_short", "The review has one token, and the detector needs two."))
            elif not math.isfinite(raw := measure(ids)):
                yield item.failures(
                    RowError("not_finite", "The detector's score is not a number. Try another --dtype.")
                )
            else:
                about = {"review": item.review, "review_words": len(item.review.split()), "review_tokens": len(ids)}
                score = -raw if self.detector.machine_is_high else raw
                yield [item.result(item.methods[0], score=score, raw_score=raw, review_truncated=truncated, **about)]


def run(inputs: PathLike | Iterable[PathLike], output: PathLike, wanted: Settings, options: Options) -> RunRecord:
    if wanted.name not in DETECTORS:
        raise UsageError(f"There is no detector {wanted.name}. Choose from {', '.join(DETECTORS)}.")
    if wanted.reference_model and not DETECTORS[wanted.name].reference_model:
        raise UsageError(f"{wanted.name} is a classifier, and takes no --reference-model.")
    with Job(inputs, output, options, required=("review",), needs_paper=False) as job:
        task = _make_task(job, wanted)
        return job.run(task, placer(job, task.checkpoints, task.dtype))


def _make_task(job: Job, wanted: Settings) -> DetectTask:
    from selfcond.detectors.models import model_kind
    from selfcond.proxy import loading

    detector = DETECTORS[wanted.name]
    names = (wanted.model or detector.model, wanted.reference_model or detector.reference_model)
    checkpoints = [loading.find(name, wanted.trust_remote_code, model_kind(detector)) for name in names if name]
    tokenizer, *others = map(loading.load_tokenizer, checkpoints)
    if any(other.get_vocab() != tokenizer.get_vocab() for other in others):
        raise UsageError(
            f"{wanted.name} needs two models with one vocabulary, and {' and '.join(map(str, names))} differ."
        )
    window = min(checkpoint.window or 2048 for checkpoint in checkpoints)
    if not detector.reference_model:  # RoBERTa has two more positions than it takes tokens.
        window = min(window, tokenizer.model_max_length)
    limit = min(wanted.max_review_tokens or detector.tokens or window, window)
    dtype = choose_dtype(job, wanted.dtype, checkpoints)
    settings = {
        "detector": wanted.name,
        "revision": checkpoints[0].revision,
        "dtype": dtype,
        "max_review_tokens": limit,
    }
    for reference in checkpoints[1:]:
        settings |= {"reference_model": reference.name, "reference_revision": reference.revision}
    record = RunRecord(task="detector", model=checkpoints[0].name, methods=[wanted.name], settings=settings)
    return DetectTask(record, detector, checkpoints, dtype, limit, portable(tokenizer))
