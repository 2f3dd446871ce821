"""The two kinds of actor. Whatever a task's step does, each item leaves with results."""

import logging
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa
import ray

from selfcond.errors import JobError, RowError, UsageError
from selfcond.inputs.cells import digest
from selfcond.pipeline.reading import Member, assemble, packed, unpacked
from selfcond.pipeline.task import Batch, Item, Result, Task

TRIES_ALONE = 2
log = logging.getLogger(__name__)


class Preparer:
    """Runs the task's CPU step."""

    def __init__(self, task: Task, ledger: Any) -> None:
        os.environ["TOKENIZERS_PARALLELISM"] = "false"  # The pool is the parallelism.
        self._prepare = task.preparer()
        self._ledger = ledger

    def __call__(self, table: pa.Table) -> pa.Table:
        return packed([self._batch(members) for members in unpacked(table)])

    def _batch(self, members: Sequence[Member]) -> Batch:
        items = [member.item for member in members]
        try:
            with _attempt(self._ledger, "prepare", items):
                return self._prepare(assemble(members))
        except RowError as error:
            return Batch(None, [], _failures(items, error))


class Runner:
    """Holds the model. A unit that fails or kills its actor is tried again piece by piece, to find the cause."""

    def __init__(self, task: Task, ledger: Any, device: str) -> None:
        self._ledger, self._schema = ledger, task.schema
        # Ray builds an actor in one thread and calls it in another. torch would start a team of threads for each, and
        # once they outnumber the cores, OpenMP puts them to sleep between operations.
        self._thread = ThreadPoolExecutor(1)
        try:
            loading = self._thread.submit(task.worker, device, lambda message: ray.get(ledger.warn.remote(message)))
            self._work = loading.result()
        except Exception as error:  # No row has been seen yet, so the message holds no text of one.
            foreseen = isinstance(error, JobError | UsageError)
            ray.get(ledger.give_up.remote(str(error) if foreseen else f"The model did not load: {error!r}"))
            raise
        ledger.ready.remote()

    def __call__(self, table: pa.Table) -> pa.Table:
        results: list[Result] = []
        for batch in unpacked(table):
            results += [*batch.settled, *self._thread.submit(self._results, batch).result()]
        return packed([pa.Table.from_pylist(results, self._schema)])

    def _results(self, batch: Batch) -> list[Result]:
        if not batch.parts:
            return []
        items = [item for item, _ in batch.parts]
        with suppress(RowError), _attempt(self._ledger, "together", items, tries=1):
            return self._run(batch.shared, batch.parts)
        try:
            with _attempt(self._ledger, "context", items):
                self._run(batch.shared, [])
        except RowError as error:
            return _failures(items, error)
        return [result for item, part in batch.parts for result in self._alone(batch.shared, item, part)]

    def _alone(self, shared: Any, item: Item, part: Any) -> list[Result]:
        try:
            with _attempt(self._ledger, "alone", [item]):
                return self._run(shared, [(item, part)])
        except RowError as error:
            return item.failures(error)

    def _run(self, shared: Any, parts: Sequence[tuple[Item, Any]]) -> list[Result]:
        results = []
        for found in self._work(shared, parts):
            results += found
            self._ledger.tick.remote()
        return results


@contextmanager
def _attempt(ledger: Any, step: str, items: Sequence[Item], tries: int = TRIES_ALONE) -> Iterator[None]:
    """Try a step, unless it has already taken `tries` actors with it. A fault of the rows becomes a RowError."""
    key = digest(step, *(item.content for item in items))
    if ray.get(ledger.begin.remote(key)) >= tries:
        raise RowError("crashed", f"The actor died on this row {tries} times in a row, even with no other beside it.")
    try:
        yield
    except RowError:
        raise
    except JobError as error:
        ray.get(ledger.give_up.remote(str(error)))
        raise
    except Exception as error:  # Its own message may quote the text, so that is left out.
        name, frames = type(error).__name__, traceback.extract_tb(error.__traceback__)
        log.error("%s on %s\n%s", name, [item.review_id for item in items], "".join(frames.format()))
        _exit_if_broken()
        raise RowError("error", f"{name} in {frames[-1].name}. The actor's log has the traceback.") from None
    finally:
        ray.get(ledger.end.remote(key))


def _exit_if_broken() -> None:
    """After some CUDA errors every later call fails too. Ray replaces an actor that exits."""
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        try:
            torch.cuda.synchronize()
        except RuntimeError:
            os._exit(1)


def _failures(items: Sequence[Item], error: RowError) -> list[Result]:
    return [result for item in items for result in item.failures(error)]
