"""Keeping a run folder true to its input: what may change, what is committed, and when it is finished."""

import time
from collections.abc import Callable, Mapping
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import pyarrow as pa

from selfcond.errors import JobError, UsageError
from selfcond.inputs.shards import RECORD
from selfcond.parquet import read_table, write_table
from selfcond.pipeline.plan import Plan
from selfcond.pipeline.task import Task, result_key
from selfcond.runs.results import PART_BYTES, Results
from selfcond.runs.run import SUCCESS
from selfcond.runs.schema import Counts, RunRecord
from selfcond.runs.statuses import OK, PENDING, TRANSIENT
from selfcond.storage import Location

COMMIT_SECONDS = 5.0
_INPUT = "_input.parquet"  # the rows that the run was last asked for
_CONTENT = "_content"
_LIBRARIES = ("selfcond", "torch", "transformers", "tokenizers", "ray", "pyarrow")


def require_same_settings(folder: Location, stored: RunRecord, wanted: RunRecord) -> None:
    def settings(record: RunRecord) -> dict[str, Any]:
        return {"model": record.model, **record.settings}

    if stored.task != wanted.task:
        raise UsageError(f"{folder} was written by `selfcond {stored.task}`. Choose another folder with -o.")
    asked = settings(wanted)
    if changes := [
        f"{name} is {_brief(value)} there, and {_brief(asked.get(name))} now"
        for name, value in settings(stored).items()
        if asked.get(name) != value
    ]:
        raise UsageError(f"{folder} has other settings: {'; '.join(changes)}. Pass the same, or choose another -o.")


class Books:
    """The only writer of a run folder."""

    def __init__(self, folder: Location, task: Task, plan: Plan, guard: Callable[[], None]) -> None:
        self._folder, self._task, self._plan, self._guard = folder, task, plan, guard
        self.results = Results(folder / task.results_folder, task.schema, task.summary, guard)
        self._input = plan.survey.carried.append_column(_CONTENT, pa.array(plan.contents, pa.string()))
        self._stored_input = read_table(folder / _INPUT) if (folder / _INPUT).exists() else None
        self._unsaved: list[pa.Table] = []
        self._commit_due = self._publish_due = 0.0

    def require_all_rows(self) -> None:
        """A review that was edited keeps its id, and one that was renamed its content. Any other is gone."""
        if self._stored_input is None:
            return
        ids, contents = set(self._plan.review_ids), set(self._plan.contents)
        stored = zip(self._stored_input["review_id"].to_pylist(), self._stored_input[_CONTENT].to_pylist(), strict=True)
        gone = [
            review_id
            for review_id, content in stored
            if review_id not in ids
            and content not in contents
            and any(
                self.results.statuses.get(result_key(content, method)) == OK for method in self._task.record.methods
            )
        ]
        if gone:
            raise UsageError(
                f"The input lacks {len(gone):,} review(s) that {self._folder} holds, such as {gone[0]!r}. "
                "Check the input's path, or pass --prune to drop them."
            )

    def is_current(self, stored: RunRecord | None) -> bool:
        """Whether the folder already says all that it would say after this job."""
        return (
            stored is not None
            and (self._folder / SUCCESS).exists()
            and self._input.equals(self._stored_input)
            and (stored.methods, stored.counts) == (self._task.record.methods, self.record().counts)
        )

    def open(self, extras: Mapping[str, bytes]) -> None:
        self._guard()
        (self._folder / SUCCESS).delete()
        for name, content in extras.items():
            (self._folder / name).write(content)
        self._write_record()
        write_table(self._folder / _INPUT, self._input)
        for file in self._folder.files(recursive=True) if self._folder.is_local else []:
            if file.suffix == ".tmp" and not file.name.startswith("._lease"):  # left by a driver that was killed
                file.delete()

    def add(self, results: pa.Table | None) -> None:
        """Take results, if any, and commit when it is time."""
        if results is not None:
            self._unsaved.append(results)
        if self._unsaved and (
            time.monotonic() >= self._commit_due or sum(t.nbytes for t in self._unsaved) > PART_BYTES
        ):
            self.commit()
            if (began := time.monotonic()) >= self._publish_due:
                self.publish()
                self._publish_due = began + 50 * (time.monotonic() - began)  # at most 2% of the driver's time

    def commit(self) -> None:
        if self._unsaved:
            self.results.append(pa.concat_tables(self._unsaved).combine_chunks())
            self._unsaved = []
            self._commit_due = time.monotonic() + COMMIT_SECONDS

    def publish(self) -> None:
        plan, statuses = self._plan, self.results.statuses
        done = [slot for slot in plan.slots if slot.position not in plan.faults and slot.key in statuses]
        refused = [slot for slot in plan.slots if slot.position in plan.faults]
        reasons = [
            {"result_key": key, "method": method, "status": plan.faults[at].status, "error": plan.faults[at].message}
            for at, method, key in refused
        ]
        stored = self.results.summaries([slot.key for slot in done])
        table = pa.concat_tables([stored, pa.Table.from_pylist(reasons, stored.schema)])
        positions = [slot.position for slot in done + refused]
        order = sorted(range(len(positions)), key=positions.__getitem__)
        self._guard()
        self._task.publish(self._folder, plan.survey, sorted(positions), table.take(pa.array(order, pa.int64())))
        self._write_record()

    def close(self, prune: bool) -> None:
        """Check the output against the input, and mark the run finished."""
        counts = self._plan.counts(self.results.statuses)
        if PENDING in counts:
            raise JobError(f"{counts[PENDING]:,} results never came back from the actors. Run the command again.")
        # A paper that cannot be read today has no digest, so its results from yesterday look unwanted.
        unsure = not prune and any(fault.status in TRANSIENT for fault in self._plan.faults.values())
        self.results.compact(set(self.results.statuses) if unsure else {slot.key for slot in self._plan.slots})
        self.publish()
        (self._folder / SUCCESS).write(b"")

    def record(self) -> RunRecord:
        survey = self._plan.survey
        counts = Counts(
            papers=len({row.paper for row in survey.rows}),
            reviews=len(survey.rows),
            repeated_rows=survey.repeats,
            results=self._plan.counts(self.results.statuses),
        )
        return self._task.record.model_copy(update={"counts": counts, "versions": _versions()})

    def _write_record(self) -> None:
        (self._folder / RECORD).write(f"{self.record().model_dump_json(indent=2)}\n".encode())


def _versions() -> dict[str, str]:
    found = {}
    for name in _LIBRARIES:
        try:
            found[name] = version(name)
        except PackageNotFoundError:
            continue
    return found


def _brief(value: Any) -> str:
    return text if len(text := repr(value)) <= 80 else f"{text[:80]}…"
