"""One run of one command, from the input to `_SUCCESS`."""

import errno
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

from pyarrow.fs import FileType

from selfcond.errors import JobError, UsageError
from selfcond.inputs.file_digests import FileDigests
from selfcond.inputs.shards import RECORD, find_shards
from selfcond.inputs.survey import survey
from selfcond.pipeline.books import Books, require_same_settings
from selfcond.pipeline.cluster import Cluster, refuse_scratch
from selfcond.pipeline.placement import Placement
from selfcond.pipeline.plan import Pick, Plan
from selfcond.pipeline.task import Task
from selfcond.runs import lease
from selfcond.runs.run import WEIGHTS, Run
from selfcond.runs.schema import RunRecord
from selfcond.runs.statuses import OK
from selfcond.storage import Location

PathLike: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Options:
    """How a job runs. None of this changes a result."""

    address: str | None = None
    device: str = "auto"
    gpus_per_model: int = 1
    retry_failed: bool = False
    prune: bool = False
    patience: float = 60
    progress: Callable[[int, int], None] | None = None  # reviews done, reviews in all


class Job:
    """Holds the run folder, the surveyed input and the cluster, while a command makes its task and runs it."""

    def __init__(
        self,
        inputs: PathLike | Iterable[PathLike],
        output: PathLike,
        options: Options,
        required: Sequence[str] = ("paper", "review"),
        needs_paper: bool = True,
        dry: bool = False,
    ) -> None:
        self.folder, self.options, self.needs_paper = Location.parse(output), options, needs_paper
        self._shards = find_shards([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
        self._required, self._dry = required, dry

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(_stoppable())
            self.cluster = stack.enter_context(Cluster(self.options.address))
            self._claim_folder(stack)
            self.stored = self._stored_record()
            self._files = FileDigests(self.folder / "_files.parquet")
            self.survey = survey(self._shards, self._files, self._required, self.needs_paper)
            self._held = stack.pop_all()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._held.close()
        if isinstance(error, OSError):
            cause = "The disk is full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Storage failed"
            raise JobError(f"{cause}: {error}. What was committed is kept, and the same command continues.") from None

    def plan(self, task: Task) -> tuple[Books, dict[Location, list[Pick]]]:
        """Check the task against the run, and find the work that is left. Changes nothing."""
        if self.stored:
            require_same_settings(self.folder, self.stored, task.record)
        plan = Plan(self.survey, task, self.needs_paper)
        books = Books(self.folder, task, plan, lambda: self._lease.check())
        if not self.options.prune:
            books.require_all_rows()
        return books, plan.picks(books.results.statuses, self.options.retry_failed)

    def run(self, task: Task, place: Callable[[], Placement], extras: Mapping[str, bytes] = {}) -> RunRecord:
        """`place` is called only if there is work. `extras` are files that the task keeps with the run."""
        books, picks = self.plan(task)
        if picks or self.options.prune or not books.is_current(self.stored):
            placement = place() if picks else None
            books.open(extras)
            self._files.save()
            if placement:
                self._work(task, books, picks, placement)
            books.close(self.options.prune)
        record = books.record()
        if OK not in record.counts.results:
            reasons = ", ".join(f"{count:,} {status}" for status, count in record.counts.results.items())
            raise JobError(f"No row succeeded ({reasons}). `selfcond status {self.folder}` says more.")
        return record

    def _work(self, task: Task, books: Books, picks: dict[Location, list[Pick]], placement: Placement) -> None:
        from selfcond.pipeline.stream import stream  # Ray Data takes seconds to import.

        items = [pick.item for chosen in picks.values() for pick in chosen]
        total, owed, arrived = len(self.survey.rows), sum(len(item.methods) for item in items), 0
        with closing(stream(self.cluster, task, picks, placement, self.options.patience)) as arrivals:
            try:
                for results in arrivals:
                    books.add(results)
                    arrived += len(results) if results is not None else 0
                    if self.options.progress:
                        self.options.progress(total - len(items) + len(items) * arrived // owed, total)
            except (KeyboardInterrupt, JobError, UsageError):
                books.commit()
                books.publish()
                raise
            books.commit()

    def _stored_record(self) -> RunRecord | None:
        """A run that never got a result, as when its model did not fit, binds the next command to nothing."""
        if not (self.folder / RECORD).exists():
            return None
        run = Run(self.folder)
        return run.record if run.has_results or OK in run.record.counts.results else None

    def _claim_folder(self, stack: ExitStack) -> None:
        refuse_scratch(self.folder)
        try:
            kind = self.folder.info().type
            if kind == FileType.File:
                raise UsageError(f"{self.folder} is a file. -o takes a folder.")
            names = [file.name for file in self.folder.files(recursive=True)]
            ours = (".", lease.PREFIX, WEIGHTS)
            if not (self.folder / RECORD).exists() and not all(name.startswith(ours) for name in names):
                raise UsageError(f"{self.folder} holds other files. Give -o a new or empty folder.")
            if not self._dry:
                if kind == FileType.NotFound and self.folder.is_local:
                    stack.callback(_remove_if_empty, Path(self.folder.path))
                self._lease = stack.enter_context(lease.Lease(self.folder))
        except OSError as error:
            raise UsageError(f"{self.folder} cannot be written: {error}") from None


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _stoppable() -> Iterator[None]:
    """Take SIGTERM, which `ray job stop` and Slurm send, as Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
