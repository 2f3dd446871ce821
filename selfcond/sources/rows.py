"""What each column of a review table means, and which paper each row is about."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from selfcond.errors import UsageError
from selfcond.inputs.grids import name_key
from selfcond.sources import forms
from selfcond.sources.archive import Archive, Review, Reviewer, Submission
from selfcond.sources.columns import CONFIDENCE, RATING, SETTABLE, first_named
from selfcond.sources.paper_files import SUFFIXES
from selfcond.storage import Location

# What --column can name, and the headers that are recognised without it.
ROLES = {
    "paper_id": ("paper_?id", "(paper|submission|manuscript)_(id|number|no|nr)", "submission|forum"),
    "paper": ("paper", "paper_(text|file|path|pdf)", "pdf(_file|_path)?|file(_?name)?"),
    "review_id": ("review_?id",),
    "title": ("(paper|submission)_title", "title"),
    "reviewer": ("reviewer_id", "reviewer_?name", "reviewer|referee"),
    "email": ("reviewer_e_?mail", "e_?mail"),
    "rating": RATING,
    "confidence": CONFIDENCE,
    **{name: (name,) for name in (*SETTABLE, "derived_from", "url")},
}
LONGEST_TITLE_WORDS = 30
_SCALES = ("rating", "confidence")
_CARRIED = ("title", *_SCALES, "derived_from", "url", *SETTABLE)
_ALIAS = re.compile(r"anon\w*\W*\w*|(reviewer|referee)[\W_]*([0-9]|[a-z])|reviewer_\w{4}|r?[0-9]", re.IGNORECASE)
_NOBODY = re.compile(r"anon(ymous|\W*reviewer).*|unknown|none|n/?a|\W*", re.IGNORECASE)
_OTHER_KIND = re.compile(r"meta|comment|decision|rebuttal|response", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    """`roles` gives the column that plays each role, and `defaults` the values that no column holds."""

    file: Location
    form: str
    table: pa.Table
    roles: Mapping[str, str]
    defaults: Mapping[str, str] = field(default_factory=dict)


def find_roles(file: Location, table: pa.Table, given: Mapping[str, str]) -> dict[str, str]:
    names, roles = [column.name for column in table.schema if column.type == pa.string()], {}
    for role, wanted in given.items():
        if role not in ROLES:
            raise UsageError(f"--column: {role!r} is not one of review, {', '.join(ROLES)}.")
        if not (name := wanted if wanted in names else first_named(names, [name_key(wanted)])):
            raise UsageError(f"{file} has no column {wanted!r}. Its columns are: {forms.listing(names)}.")
        roles[role] = name
    for role, patterns in ROLES.items():
        free = [name for name in names if name not in roles.values()]
        if role in _SCALES:  # "Justify your overall score" is prose.
            free = [name for name in free if not forms.is_plainly_prose(name)]
        if role not in roles and (name := first_named(free, patterns)):
            roles[role] = name
    if not roles.keys() & {"paper_id", "paper", "title"}:
        raise UsageError(
            f"{file}: no column says which paper a review is about. Name it with --column paper_id=NAME. "
            f"The columns are: {forms.listing(names)}."
        )
    return roles


def add_sheets(archive: Archive, sheets: Sequence[Sheet]) -> Archive:
    rows = [(sheet, *row) for sheet in sheets for row in _rows(sheet, archive)]
    # Numbers start again in each venue and year. Only then do ids need those in front.
    places = {(_venue(value), value.get("paper_id") or value.get("paper")) for _, value, _, _ in rows}
    numbers = [number for _, number in places if number and number.isdecimal()]
    is_scoped = len(numbers) > len(set(numbers))
    titles: dict[str, str] = {}
    for sheet, value, answers, reviewer in rows:
        if not (paper_id := _add_submission(archive, sheet.file, value, _venue(value) if is_scoped else "")):
            archive.left_out["rows that name no paper"] += 1
            continue
        if (title := name_key(value.get("title", "").lower())) and titles.setdefault(paper_id, title) != title:
            raise UsageError(
                f"{sheet.file}: paper {paper_id} has two titles. If these are two papers, import them apart. "
                f"If the column {sheet.roles['title']!r} holds the reviews' titles, rename it to 'review title'."
            )
        columns = {role: value[role] for role in _CARRIED if role in value}
        review = Review(paper_id, answers, sheet.form, value.get("review_id"), columns, reviewer, value.get("reviewer"))
        archive.reviews.append(review)
    return archive


def _rows(sheet: Sheet, archive: Archive) -> Iterator[tuple[dict[str, str], dict[str, Any], Reviewer | None]]:
    """Each review's values by role, its answers, and its reviewer."""
    names, roles = sheet.table.column_names, sheet.roles
    not_answers = {name for role, name in roles.items() if role not in _SCALES}
    kind = first_named(names, ["((review|note)_)?(type|kind)|invitation"])
    is_meta = first_named(names, ["is_meta_?review"])
    people = sheet.table[roles["reviewer"]].to_pylist() if "reviewer" in roles else []
    only_aliases = all(_ALIAS.fullmatch(name) for name in people if name)
    for row in sheet.table.to_pylist():
        if _OTHER_KIND.search(str(row.get(kind))) or str(row.get(is_meta)).lower() in ("true", "yes", "1"):
            archive.left_out["meta-reviews, comments and decisions"] += 1
            continue
        value = dict(sheet.defaults) | {role: row[name] for role, name in roles.items() if row[name]}
        name, email = value.get("reviewer", ""), value.get("email", "")
        email = email if "@" in email else ""
        is_named = email or not (only_aliases or _NOBODY.fullmatch(name))
        answers = {field: _answer(row[field]) for field in names if field not in not_answers}
        yield value, answers, Reviewer(name, email) if is_named else None


def _answer(cell: str | list[str] | None) -> str | None:
    """A JSON list of strings is a list of points. A list of objects is not an answer."""
    if isinstance(cell, list):
        return None if any(item.startswith("{") for item in cell) else "\n".join(cell)
    return cell


def _venue(value: Mapping[str, str]) -> str:
    return value.get("venue", "") + value.get("year", "")


def _add_submission(archive: Archive, file: Location, value: Mapping[str, str], venue: str) -> str | None:
    """Note where the row's paper is, and return its id. The `paper` column may hold a path, the text or a name."""
    given_id, paper, title = value.get("paper_id"), value.get("paper", ""), value.get("title")
    path, text, words = None, None, len(paper.split())
    if paper.lower().endswith(SUFFIXES) and "\n" not in paper and words <= LONGEST_TITLE_WORDS:
        paper = paper.replace("\\", "/")
        path = None if re.match("https?://", paper) else Location.parse(paper, base=file.parent)
        stem = paper.rpartition(".")[0]
        paper_id, names = given_id or stem, [stem, stem.rpartition("/")[2], given_id]
    elif "\n" in paper or words > LONGEST_TITLE_WORDS or (words > 3 and title not in (None, paper)):
        paper_id, names, text = given_id or hashlib.sha256(paper.encode()).hexdigest()[:12], [given_id], paper
    else:
        paper_id, names = given_id or paper or title or "", [given_id, paper]
    if not paper_id:
        return None
    if venue:
        paper_id = f"{venue}_{paper_id}"
        names.insert(0, paper_id)
    submission = Submission(tuple(filter(None, [*names, title])), path, text)
    known = archive.submissions.setdefault(paper_id, submission)
    if path or text:
        if (known.file or known.text) and (known.file, known.text) != (path, text):
            raise UsageError(f"{file}: rows with the paper id {paper_id!r} name different papers.")
        archive.submissions[paper_id] = submission
    return paper_id
