"""Which fields of a form are the review, and how they are joined. One rule serves every source."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import median

from selfcond.errors import UsageError
from selfcond.inputs.grids import name_key
from selfcond.inputs.text import tidy
from selfcond.sources.archive import Archive

PROSE = "prose"
CONFIDENTIAL = "confidential"
CHOICE = "a rating or checklist"
OTHER = "not review text"
NOT_ASKED = "not in --fields"

PROSE_WORDS = 8  # The median answer to a field whose name says nothing must be this long.


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


_SECRET = _words(r"confidential\w*|private|hidden|internal|not (shown|visible|shared|seen)|anonymity|identit(y|ies)")
_FOR_COMMITTEE = _words(r"(s?pc|s?ac|tpc|ae|chair|committee|editor|organi[sz]er|meta ?reviewer)s?")
_FOR_AUTHORS = _words(r"(for|to) (the )?authors?")
_CHECKLIST = _words(r"code of \w+|acknowledge?\w*|checklist|certif\w+|flag|review assessment|experience|expertise")
_ELSEWHERE = re.compile(
    r"((paper|submission|review) )?(title|abstract|authors?|keywords|tl dr|prompt|decision|paper|pdf|text of paper)"
    r"|(meta ?review|rebuttal|authors? (response|rebuttal|names?|feedback)|reviewer (name|email))\b.*"
)
_THE_REVIEW = re.compile(r"((main|full|official) )?review( text| body)?|text")
_PROSE = _words(
    r"summary|summari[sz]e|strengths?|weakness(es)?|questions|comments?|limitations|suggestions|feedback"
    r"|justif\w+|reasons to \w+|requested changes"
)
_SCALE_POINT = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?(\s*[:=(].{0,400}|( [\w-]+){0,3})")


def judge_forms(archive: Archive, wanted: Sequence[str]) -> dict[str, dict[str, str]]:
    """For each form, each field's verdict: `PROSE`, or why it stays out. `wanted` is --fields."""
    forms: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for review in archive.reviews:
        for name, answer in review.answers.items():
            forms[review.form][name].extend([answer.strip()] if answer and answer.strip() else [])
    if wanted:
        names = list(dict.fromkeys(name for fields in forms.values() for name in fields))
        chosen = {name for request in wanted for name in _named(request, names)}
        return {form: {n: PROSE if n in chosen else NOT_ASKED for n in fields} for form, fields in forms.items()}
    return {
        form: {name: archive.not_prose.get(name) or _verdict(name, answers) for name, answers in fields.items()}
        for form, fields in forms.items()
    }


def review_text(answers: Mapping[str, str | None], verdicts: Mapping[str, str]) -> str:
    """The prose answers in the form's order, a blank line between them. Headings are not the reviewer's words."""
    prose = (tidy(answer).strip() for name, answer in answers.items() if answer and verdicts[name] == PROSE)
    return "\n\n".join(filter(None, prose))


def is_plainly_prose(name: str) -> bool:
    return bool(_THE_REVIEW.fullmatch(_spaced(name)) or _PROSE.search(_spaced(name)))


def is_confidential(name: str) -> bool:
    name = _spaced(name)
    return bool(_SECRET.search(name) or (_FOR_COMMITTEE.search(name) and not _FOR_AUTHORS.search(name)))


def _verdict(name: str, answers: Sequence[str]) -> str:
    if is_confidential(name):
        return CONFIDENTIAL
    if _ELSEWHERE.fullmatch(_spaced(name)):
        return OTHER
    if not answers:
        return "always empty"
    lengths = [len(answer.split()) for answer in answers]
    if _THE_REVIEW.fullmatch(_spaced(name)):
        return PROSE if max(lengths) > 1 else OTHER
    if _CHECKLIST.search(_spaced(name)) or all(map(_SCALE_POINT.fullmatch, answers)):
        return CHOICE
    repeated = sum(count for count in Counter(answers).values() if count > 2) > 0.9 * len(answers)
    if is_plainly_prose(name):
        return CHOICE if repeated and max(lengths) < 4 else PROSE
    if repeated and max(lengths) < 60:
        return CHOICE
    return PROSE if median(lengths) >= PROSE_WORDS or max(lengths) >= 60 else OTHER


def _named(request: str, names: Sequence[str]) -> list[str]:
    """The fields that one value of --fields means: a name, the first words of one, or several with commas."""
    key = name_key(request)
    if exact := [name for name in names if name_key(name) == key]:
        return exact
    if "," in request:
        return [name for part in request.split(",") if part.strip() for name in _named(part, names)]
    begun = [name for name in names if name_key(name).startswith(f"{key}_")]
    if len(begun) != 1:
        problem = "several fields start with" if begun else "no field is named"
        raise UsageError(f"--fields: {problem} {request.strip()!r}. The fields are: {listing(begun or names)}.")
    return begun


def listing(names: Sequence[str]) -> str:
    """Field names for a message. Some forms use a whole question as the name."""
    return ", ".join(name if len(name) <= 40 else f"{name[:39]}…" for name in names)


def _spaced(name: str) -> str:
    return name_key(re.sub(r"\b([A-Z]+)s\b", r"\1", name)).replace("_", " ")
