"""What the pipeline runs. Resuming, retrying and committing know a task by this contract alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

import pyarrow as pa

from selfcond.errors import RowError
from selfcond.inputs.cells import digest
from selfcond.inputs.survey import Survey
from selfcond.runs.schema import RunRecord
from selfcond.runs.statuses import OK
from selfcond.storage import Location

Result: TypeAlias = dict[str, Any]  # a row of the task's schema


def result_key(content: str, method: str) -> str:
    return digest(content, method)


@dataclass(frozen=True)
class Item:
    """One review, and the methods that it still lacks."""

    content: str  # a digest of all that its results depend on in the input
    review_id: str
    methods: tuple[str, ...]
    fields: dict[str, Any] = field(default_factory=dict, repr=False)
    review: str = field(default="", repr=False)

    def result(self, method: str, **columns: Any) -> Result:
        return {"result_key": result_key(self.content, method), "method": method, "status": OK, **columns}

    def failures(self, error: RowError, methods: Iterable[str] | None = None) -> list[Result]:
        chosen = self.methods if methods is None else methods
        return [self.result(method, status=error.status, error=error.message) for method in chosen]


@dataclass(frozen=True)
class Unit:
    """One context, and as many of its reviews as make a few seconds of work."""

    paper: str | bytes | None = field(repr=False)  # text, a PDF, or nothing if the task needs no paper
    title: str | None = field(repr=False)
    items: list[Item]


@dataclass(frozen=True)
class Batch:
    """A unit made ready: what its items share, and each item with its own part."""

    shared: Any = field(repr=False)
    parts: list[tuple[Item, Any]] = field(repr=False)
    settled: list[Result] = field(default_factory=list, repr=False)  # results that need no model


class Worker(Protocol):
    def __call__(self, shared: Any, parts: Sequence[tuple[Item, Any]]) -> Iterator[list[Result]]:
        """Yield each item's results as they come. A RowError costs the rows that cause it when tried alone."""


class Task(Protocol):
    """A task is pickled to every actor."""

    record: RunRecord
    results_folder: str
    schema: pa.Schema  # begins with RESULT
    summary: Sequence[str]  # the columns that `publish` gets
    fields: Sequence[str]  # carried columns that the results depend on

    def cost(self, characters: int, methods: Sequence[str]) -> float:
        """The share of one unit that a review of this length takes."""

    def preparer(self) -> Callable[[Unit], Batch]:
        """The CPU step, made once in each CPU actor. A RowError costs the whole unit."""

    def worker(self, device: str, warn: Callable[[str], None]) -> Worker:
        """The step that holds the model, made once in each of its actors."""

    def publish(self, folder: Location, survey: Survey, positions: Sequence[int], results: pa.Table) -> None:
        """Write the tables that users read. Row i of `results` belongs to row `positions[i]` of the survey."""
