"""The columns of imported shards, and the names that they go by elsewhere."""

import re
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from selfcond.inputs.grids import name_key
from selfcond.inputs.regimes import read_regime

SHARD = pa.schema(
    {
        "paper_id": pa.string(),
        "review_id": pa.string(),
        "paper": pa.string(),
        "review": pa.string(),
        "title": pa.string(),
        "regime": pa.string(),
        "generator": pa.string(),
        "derived_from": pa.string(),
        "reviewer_id": pa.string(),
        "venue": pa.string(),
        "year": pa.int32(),
        "rating": pa.float64(),
        "confidence": pa.float64(),
        "decision": pa.string(),
        "paper_version": pa.string(),
        "url": pa.string(),
    }
)
SETTABLE = ("regime", "generator", "venue", "year", "decision", "paper_version")

# Patterns for `name_key(name)`, best first.
RATING = ("rating", "(.*_)?overall_(merit|rating|score|recommendation|assessment)(_.*)?", "recommendation", "score")
CONFIDENCE = ("confidence", "(.*_)?confidence(_.*)?", "reviewer_expertise")

_LEADING_NUMBER = re.compile(r"\s*([-+]?[0-9]+(?:[.,][0-9]{1,2})?)(?![0-9]|[-/.,][0-9]+[-/.,]|[.,][0-9])")
_YEAR = re.compile(r"(?<![0-9])(?:19|20)[0-9]{2}(?![0-9])")


def first_named(names: Iterable[str], patterns: Iterable[str]) -> str | None:
    keys = {name: name_key(name) for name in names}
    return next((name for pattern in patterns for name, key in keys.items() if re.fullmatch(pattern, key)), None)


def year_in(text: str | None) -> str | None:
    return found[0] if (found := _YEAR.search(text or "")) else None


def typed(name: str, value: object) -> Any:
    """A value as its column stores it. `8: accept` is 8, and a rating or year with no number in it is null."""
    if value is None or not (text := str(value).strip()):
        return None
    if name in ("rating", "confidence"):
        return float(number[1].replace(",", ".")) if (number := _LEADING_NUMBER.match(text)) else None
    if name == "year":
        return int(year) if (year := year_in(text)) else None
    return read_regime(text) if name == "regime" else text
