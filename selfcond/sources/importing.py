"""An import from start to end. A source only reads; choosing fields, ids and files is the same for all."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from selfcond.errors import UsageError
from selfcond.inputs.text import tidy
from selfcond.sources import forms, shards
from selfcond.sources.archive import Archive, Request, Review, Stored
from selfcond.sources.columns import SETTABLE, typed
from selfcond.sources.intellabs import read_intellabs
from selfcond.sources.openreview.source import read_openreview
from selfcond.sources.paper_files import store_papers, stored_path
from selfcond.sources.peerread import read_peerread
from selfcond.sources.reviewers import pseudonyms
from selfcond.sources.selfcond_paper import read_selfcond_paper
from selfcond.sources.summary import Summary
from selfcond.sources.table import read_cmt, read_hotcrp, read_table

SOURCES: dict[str, Callable[[Request], Archive]] = {
    "openreview": read_openreview,
    "hotcrp": read_hotcrp,
    "cmt": read_cmt,
    "table": read_table,
    "peerread": read_peerread,
    "intellabs": read_intellabs,
    "selfcond-paper": read_selfcond_paper,
}
_TAKE_COLUMNS = ("table", "hotcrp", "cmt")

Row = dict[str, Any]


def run_import(request: Request) -> Summary:
    request = _checked(request)
    archive = SOURCES[request.source](request)
    fields = forms.judge_forms(archive, request.fields)
    taken = _rows(archive, fields, request.constants)
    if not taken:
        raise UsageError(_why_nothing(request, archive, fields))
    paper_ids = _sample(sorted({review.paper_id for review, _ in taken}), request.sample)
    chosen = set(paper_ids)
    sampled = [(review, row) for review, row in taken if review.paper_id in chosen]
    archive.left_out["reviews of papers outside --sample"] = len(taken) - len(sampled)

    shards.write_record(request, None)
    stored, missing = _papers(request, archive, paper_ids)
    key = request.key or request.out / shards.KEY
    names = pseudonyms((review.reviewer for review, _ in sampled if review.reviewer), key)
    if names:
        archive.remarks.append(f"{key} leads from reviewer_id back to names. Do not pass it on with the shards.")
    for review, row in sampled:
        paper = stored[review.paper_id]
        row["paper"], row["paper_version"] = paper.path, row.get("paper_version") or paper.version
        row["reviewer_id"] = review.reviewer and names[review.reviewer]
    rows = sorted((row for _, row in sampled), key=lambda row: row["paper_id"])
    shards.write_shards(request.out, rows)

    versions = Counter(filter(None, {row["paper_id"]: row["paper_version"] for row in rows}.values()))
    summary = Summary(
        len(rows), len(paper_ids), fields, dict(+archive.left_out), missing, dict(versions), archive.remarks
    )
    shards.write_record(request, asdict(summary))
    return summary


def _checked(request: Request) -> Request:
    """Refuse a wrong call before any long download."""
    if request.source not in SOURCES:
        raise UsageError(f"{request.source!r} is not a source. Choose from {', '.join(SOURCES)}.")
    if request.columns and request.source not in _TAKE_COLUMNS:
        raise UsageError(f"--column is for {', '.join(_TAKE_COLUMNS)}.")
    for name, value in request.constants.items():
        if name not in SETTABLE:
            raise UsageError(f"--set takes {', '.join(SETTABLE)}, not {name!r}.")
        if typed(name, value) is None:
            raise UsageError(f"--set: {value!r} is not a {name}.")
    if request.papers and not request.papers.exists():
        raise UsageError(f"--papers: {request.papers} does not exist.")
    if request.key and request.key.suffix != ".csv":
        raise UsageError("--key names a .csv file.")
    shards.check_folder(request)
    if request.source == "peerread" and request.papers and request.papers.suffix == ".json":  # A parsed paper
        return replace(request, paths=[*request.paths, str(request.papers)], papers=None)
    columns = dict(request.columns)
    if "review" in columns:
        return replace(request, fields=[*request.fields, columns.pop("review")], columns=columns)
    return request


def _rows(
    archive: Archive, fields: Mapping[str, Mapping[str, str]], constants: Mapping[str, str]
) -> list[tuple[Review, Row]]:
    """Each review once, with the columns that need no file."""
    taken, seen, ids, unread = [], set(), set[str](), Counter[str]()
    for review in archive.reviews:
        text = forms.review_text(review.answers, fields[review.form])
        given = {
            name: value and tidy(value) if isinstance(value, str) else value for name, value in review.columns.items()
        }
        row = {name: typed(name, value) for name, value in (given | dict(constants)).items()}
        # Two reviewers who hand in the same text are two reviews, and worth a chair's attention.
        content = (review.paper_id, text, row.get("regime"), row.get("generator"), review.reviewer or review.alias)
        if not text or content in seen:
            archive.left_out["duplicates" if text else "reviews with no text"] += 1
            continue
        seen.add(content)
        unread.update(name for name, value in given.items() if value and row[name] is None)
        review_id = review.review_id or _new_id(review.paper_id, text, row, ids)
        if review_id in ids:
            raise UsageError(f"Two different reviews have the id {review_id!r}. Is one export older than another?")
        ids.add(review_id)
        taken.append((review, row | {"paper_id": review.paper_id, "review_id": review_id, "review": text}))
    archive.remarks += [f"{name} is null in {count:,} rows where it is not a number." for name, count in unread.items()]
    return taken


def _new_id(paper_id: str, text: str, row: Row, used: set[str]) -> str:
    """From the content, so that it outlives a change of order. It holds nothing about the reviewer."""
    digest = hashlib.sha256(text.encode()).hexdigest()[:8]
    first = ":".join(filter(None, [paper_id, row.get("generator"), digest]))
    return next(id_ for n in range(1, len(used) + 2) if (id_ := first if n == 1 else f"{first}:{n}") not in used)


def _sample(paper_ids: list[str], size: int | None) -> list[str]:
    """As good as random, the same every time, and a larger sample holds a smaller one."""
    return sorted(sorted(paper_ids, key=lambda id_: hashlib.sha256(id_.encode()).digest())[:size])


def _papers(request: Request, archive: Archive, ids: Sequence[str]) -> tuple[dict[str, Stored], dict[str, str]]:
    """A missing paper's rows point to where its PDF belongs, so that scoring accounts for them and can retry."""
    stored, missing = store_papers(ids, archive.submissions, request.papers, request.out)
    if missing and archive.download:
        stored |= archive.download(list(missing))
    expected = {id_: Stored(stored_path(id_)) for id_ in ids if id_ not in stored}
    present = (request.out / "papers").files()
    return stored | expected, {
        id_: missing[id_] for id_, at in expected.items() if request.out / at.path not in present
    }


def _why_nothing(request: Request, archive: Archive, fields: Mapping[str, Mapping[str, str]]) -> str:
    if fields and not any(forms.PROSE in verdicts.values() for verdicts in fields.values()):
        names = list(dict.fromkeys(name for verdicts in fields.values() for name in verdicts))
        return f"No field looks like a review's text. Choose with --fields from: {forms.listing(names)}."
    found = ", ".join(f"{reason}: {count:,}" for reason, count in (+archive.left_out).items())
    return f"{', '.join(request.paths)} holds no reviews{f' ({found})' * bool(found)}."
