"""`selfcond import openreview`: venues by their ids, and saved notes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from selfcond.errors import UsageError
from selfcond.inputs.text import json_values
from selfcond.sources.archive import Archive, Request
from selfcond.sources.openreview.notes import Note, add_forum, forums_of, with_replies
from selfcond.storage import Location

if TYPE_CHECKING:
    from selfcond.sources.openreview.service import Service

_SAVED = (".json", ".jsonl")


def read_openreview(request: Request) -> Archive:
    archive = Archive()
    venues = [path for path in request.paths if is_venue_id(path)]
    saved = replace(request, paths=[path for path in request.paths if path not in venues])
    for forum in forums_of(note for file in saved.files(_SAVED) for note in _saved_notes(file)):
        add_forum(archive, forum, members={})
    if venues:
        service, live = connect(request), {}
        for venue in venues:
            forums = service.forums(venue.rstrip("/"))
            members = service.members(venue.rstrip("/"), forums)
            for forum in forums:
                add_forum(archive, forum, members)
                live[forum.submission.id] = forum
        archive.download = lambda ids: service.download({id_: live[id_] for id_ in ids if id_ in live}, request.out)
    return archive


def is_venue_id(path: str) -> bool:
    is_path = path.startswith(("/", ".", "~")) or "://" in path or path.lower().endswith(_SAVED)
    return not is_path and not Location.parse(path).exists()


def connect(request: Request) -> "Service":
    try:
        from selfcond.sources.openreview.service import Service
    except ModuleNotFoundError:
        raise UsageError(
            "Fetching from OpenReview needs its client. In the selfcond folder: pip install '.[openreview]'"
        ) from None
    return Service(request.say)


def _saved_notes(file: Location) -> Iterator[Note]:
    try:
        for value in json_values(file, file.read()):
            for note in value.get("notes", [value]):
                yield from with_replies(note)
    except (KeyError, TypeError, AttributeError):
        raise UsageError(f"{file} does not hold OpenReview notes: objects with an id, a forum and content.") from None
