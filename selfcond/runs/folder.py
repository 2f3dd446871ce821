"""Taking a folder for a run, and refusing one in which something would be lost."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from pyarrow.fs import FileType

from selfcond.errors import JobError, UsageError
from selfcond.inputs.shards import RECORD
from selfcond.runs.lease import PREFIX, Lease
from selfcond.runs.run import WEIGHTS, Run
from selfcond.runs.schema import RunRecord
from selfcond.runs.statuses import OK
from selfcond.storage import Location


@contextmanager
def claim(folder: Location) -> Iterator[Lease]:
    """Hold the folder against other drivers. One that was made for nothing is removed again."""
    with ExitStack() as stack:
        try:
            require_usable(folder)
            if folder.is_local and not folder.exists():
                stack.callback(_remove_if_empty, Path(folder.path))
            lease = stack.enter_context(Lease(folder))
        except OSError as error:
            raise UsageError(f"{folder} cannot be written: {error}") from None
        try:
            yield lease
        except OSError as error:
            cause = "The disk is full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Storage failed"
            raise JobError(f"{cause}: {error}. What was committed is kept, and the same command continues.") from None


def require_usable(folder: Location) -> None:
    if "/runtime_resources/working_dir_files/" in folder.path:  # where `ray job submit --working-dir` runs
        raise UsageError(
            f"{folder} lies in Ray's copy of the working directory, which it deletes. "
            "Give -o an absolute path or a URI."
        )
    if folder.info().type == FileType.File:
        raise UsageError(f"{folder} is a file. -o takes a folder.")
    names = [file.name for file in folder.files(recursive=True)]
    if not (folder / RECORD).exists() and not all(name.startswith((".", PREFIX, WEIGHTS)) for name in names):
        raise UsageError(f"{folder} holds other files. Give -o a new or empty folder.")


def stored_run(folder: Location) -> Run | None:
    """A run that never got a result, as when its model did not fit, binds the next command to nothing."""
    run = Run(folder) if (folder / RECORD).exists() else None
    return run if run and (run.has_results or OK in run.record.counts.results) else None


def require_same_settings(stored: Run, wanted: RunRecord) -> None:
    if stored.record.task != wanted.task:
        raise UsageError(
            f"{stored.folder} was written by `selfcond {stored.record.task}`. Choose another folder with -o."
        )
    held, asked = ({"model": record.model, **record.settings} for record in (stored.record, wanted))
    if changes := "; ".join(
        f"{name} is {_brief(value)} there, and {_brief(asked.get(name))} now"
        for name, value in held.items()
        if asked.get(name) != value
    ):
        raise UsageError(f"{stored.folder} has other settings: {changes}. Pass the same, or choose another -o.")


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _brief(value: Any) -> str:
    return text if len(text := repr(value)) <= 80 else f"{text[:80]}…"
