"""The one writer of a run folder: what is committed, what is published, and when the run is finished."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

import pyarrow as pa

from selfcond.errors import JobError, UsageError
from selfcond.inputs.shards import RECORD
from selfcond.parquet import read_table, write_table
from selfcond.runs.manifest import Manifest, result_key
from selfcond.runs.results import PART_BYTES, Results
from selfcond.runs.run import SUCCESS
from selfcond.runs.schema import RunRecord
from selfcond.runs.statuses import OK, PENDING, TRANSIENT
from selfcond.runs.tables import Tables
from selfcond.storage import Location

COMMIT_SECONDS = 5.0
_INPUT = "_input.parquet"  # the rows that the run was last asked for
_CONTENT = "_content"
_LIBRARIES = ("selfcond", "torch", "transformers", "tokenizers", "ray", "pyarrow")


class RunWriter:
    """Changes nothing until it is opened. `guard` runs before each change."""

    def __init__(
        self, folder: Location, record: RunRecord, tables: Tables, manifest: Manifest, guard: Callable[[], None]
    ) -> None:
        self._folder, self._record, self._tables, self._manifest, self._guard = folder, record, tables, manifest, guard
        self.results = Results(folder / tables.folder, tables.schema, tables.summary, guard)
        self._input = manifest.survey.carried.append_column(_CONTENT, pa.array(manifest.contents, pa.string()))
        self._stored_input = read_table(folder / _INPUT) if (folder / _INPUT).exists() else None
        self._unsaved: list[pa.Table] = []
        self._commit_due = self._publish_due = 0.0

    def require_all_rows(self) -> None:
        """A review that was edited keeps its id, and one that was renamed its content. Any other is gone."""
        if self._stored_input is None:
            return
        ids, contents = set(self._manifest.review_ids), set(self._manifest.contents)
        stored = zip(self._stored_input["review_id"].to_pylist(), self._stored_input[_CONTENT].to_pylist(), strict=True)
        gone = [
            review_id
            for review_id, content in stored
            if review_id not in ids
            and content not in contents
            and any(self.results.statuses.get(result_key(content, method)) == OK for method in self._record.methods)
        ]
        if gone:
            raise UsageError(
                f"The input lacks {len(gone):,} review(s) that {self._folder} holds, such as {gone[0]!r}. "
                "Check the input's path, or pass --prune to drop them."
            )

    def is_current(self, stored: RunRecord) -> bool:
        """Whether the folder already says all that it would say after this job."""
        return (
            (self._folder / SUCCESS).exists()
            and self._input.equals(self._stored_input)
            and (stored.methods, stored.counts) == (self._record.methods, self.record().counts)
        )

    def open(self, files: Mapping[str, bytes]) -> None:
        self._guard()
        (self._folder / SUCCESS).delete()
        for name, content in files.items():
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
        positions, results = self._manifest.arrange(self.results.summaries())
        self._guard()
        self._tables.publish(self._folder, self._record, self._manifest.survey, positions, results)
        self._write_record()

    def close(self, prune: bool) -> None:
        """Check the output against the input, and mark the run finished."""
        counts = self.record().counts.results
        if PENDING in counts:
            raise JobError(f"{counts[PENDING]:,} results never came back from the actors. Run the command again.")
        # A paper that cannot be read today has no digest, so its results from yesterday look unwanted.
        unsure = not prune and any(fault.status in TRANSIENT for fault in self._manifest.faults.values())
        self.results.compact(set(self.results.statuses) if unsure else {slot.key for slot in self._manifest.slots})
        self.publish()
        (self._folder / SUCCESS).write(b"")

    def record(self) -> RunRecord:
        counts = self._manifest.counts(self.results.statuses)
        return self._record.model_copy(update={"counts": counts, "versions": _versions()})

    def _write_record(self) -> None:
        (self._folder / RECORD).write(f"{self.record().model_dump_json(indent=2)}\n".encode())


def _versions() -> dict[str, str]:
    found = {}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
