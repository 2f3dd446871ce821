"""Bytes as text, and text as JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

from selfcond.errors import UsageError
from selfcond.storage import Location

# Read as Windows-1252, these would be nonsense: a UTF-8 letter or quotation mark, or a word in another script.
_NOT_WESTERN = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]|[\xc0-\xff]{4}")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPACE = re.compile(r"[\s\ufeff]*")


def decode(name: Location | str, data: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252. Nothing is guessed from statistics: one wrong letter changes a score."""
    encoding = json.detect_encoding(data)
    for candidate in (encoding, "cp1252"):
        try:
            text = data.decode(candidate)
        except UnicodeDecodeError:
            if encoding != "utf-8" or _NOT_WESTERN.search(data):
                break
        else:
            if not text.startswith(("PK\x03\x04", "%PDF", "PAR1")):
                return text
    raise UsageError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252, or mixes them. Save it as UTF-8.")


def tidy(text: str) -> str:
    """One kind of line break, and no half of a character."""
    return _SURROGATE.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def json_values(name: Location | str, data: bytes, **options: Any) -> list[Any]:
    """The items of a JSON list, the lines of JSON Lines, or one object. `options` go to the decoder."""
    text, decoder, values = decode(name, data), json.JSONDecoder(strict=False, **options), []
    end = 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        try:
            value, end = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise UsageError(f"{name} is not valid JSON: {error}.") from None
        values += value if isinstance(value, list) else [value]
    return values


def json_records(file: Location, data: bytes) -> list[dict[str, Any]]:
    """Flat rows of text. Numbers stay as they were written, and a nested key is named `outer.inner`."""
    values = json_values(file, data, parse_int=str, parse_float=str, parse_constant=lambda _: None)
    if len(values) == 1 and isinstance(values[0], dict):
        values = _unwrapped(values[0])
    if not all(isinstance(value, dict) for value in values):
        raise UsageError(f"{file} must hold one JSON object for each review, in a list or a line each.")
    return [dict(_flat(value)) for value in values]


def _unwrapped(whole: dict[str, Any]) -> list[Any]:
    """The rows inside one object: as pandas writes them, by column, or under a key such as `reviews`."""
    values = list(whole.values())
    if {"columns", "data"} <= whole.keys() and all(len(row) == len(whole["columns"]) for row in whole["data"]):
        return [dict(zip(whole["columns"], row, strict=True)) for row in whole["data"]]
    if values and all(isinstance(value, dict) and all(map(str.isdigit, value)) for value in values):
        rows = dict.fromkeys(row for column in values for row in column)
        return [{name: column.get(row) for name, column in whole.items()} for row in rows]
    tables = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(tables) == 1 and "review" not in map(str.lower, whole):
        return tables[0]
    if len(values) > 1 and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(whole, row, strict=True)) for row in zip(*values, strict=True)]
    return [whole]


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, [item if isinstance(item, str) else json.dumps(item) for item in value]
        else:
            yield prefix + key, json.dumps(value) if isinstance(value, bool) else value
