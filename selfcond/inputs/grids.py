"""The cells of delimited text and of workbooks, and which row is the header."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from selfcond.errors import UsageError
from selfcond.inputs.text import decode
from selfcond.storage import Location

HEADER_WITHIN = 30
_DELIMITERS = ",;\t|"
_NAME_WORDS = "paper|submission|review|reviewer|id|number|title|text|name|email|pdf|file|regime|rating|score|year"
_USUAL_NAME = re.compile(f"(_?({_NAME_WORDS}))+")
_EXCEL = "{urn:schemas-microsoft-com:office:spreadsheet}"

Row = tuple[int, list[str]]


def name_key(name: str) -> str:
    """One spelling for `Paper ID`, `paper-id` and `PaperId`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def header_score(cells: Sequence[str]) -> int:
    return sum(len(cell) < 40 and bool(_USUAL_NAME.fullmatch(name_key(cell))) for cell in cells)


class Grid:
    """Rows that are not empty, each with its number in the file."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = [(number, cells) for number, cells in rows if any(map(str.strip, cells))]
        top = [cells for _, cells in self.rows[:HEADER_WITHIN]] or [[]]
        # The header has the most usual names. Failing that, it is the first row that is fuller than a title.
        filled = [sum(bool(cell.strip()) for cell in cells) for cells in top]
        start = max(range(len(top)), key=lambda row: (header_score(top[row]), 2 * filled[row] > max(filled)))
        self.header, self.body = top[start], self.rows[start + 1 :]


def delimited_grid(file: Location, text: str) -> Grid:
    csv.field_size_limit(2**31 - 1)
    delimiter = max(_DELIMITERS, key=lambda delimiter: _fit(text, delimiter))
    header = _top(text, delimiter).header
    padded = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    try:
        grid = Grid(_rows(file, text, delimiter=delimiter, skipinitialspace=padded, strict=True))
    except UsageError as error:
        if delimiter != "\t" or "expected after" not in str(error):
            raise
        # Tab-separated text is often written with no quoting at all, and a review may start with a quotation.
        grid = Grid(_rows(file, text, delimiter=delimiter, quoting=csv.QUOTE_NONE))
    named = max((index + 1 for index, cell in enumerate(grid.header) if cell.strip()), default=0)
    for line, cells in grid.body:
        if len(cells) < named or any(map(str.strip, cells[len(grid.header) :])):
            raise UsageError(
                f"{file}, line {line}: the header has {len(grid.header)} cells and this row has {len(cells)}. "
                f"A cell that holds {delimiter!r} or a line break must be in double quotes."
            )
    return grid


def _top(text: str, delimiter: str) -> Grid:
    rows = csv.reader(io.StringIO(text[:200_000], newline=""), delimiter=delimiter)
    return Grid(islice(enumerate(rows), 10 * HEADER_WITHIN))


def _fit(text: str, delimiter: str) -> tuple[int, int]:
    grid = _top(text, delimiter)
    if len(grid.header) < 2:
        return 0, 0
    return header_score(grid.header), sum(len(cells) == len(grid.header) for _, cells in grid.body)


def _rows(file: Location, text: str, **dialect: Any) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), **dialect)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(
            f"{file}, line {line}: the quotation marks do not pair up ({error}). "
            "The file may be cut short. Inside a quoted cell, a quotation mark is written twice."
        ) from None


def workbook_grids(file: Location, data: bytes) -> dict[str, Grid]:
    with suppress(CalamineError, ElementTree.ParseError, ValueError):
        if data.startswith((b"PK", b"\xd0\xcf")):
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            return {name: Grid(_sheet_rows(book.get_sheet_by_name(name))) for name in book.sheet_names}
        # CMT's .xls is Excel 2003 XML, with control characters that reviewers pasted and XML forbids.
        xml = re.sub(r"&#x0*(?:[0-8BCEF]|1[0-9A-F]);|[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", decode(file, data))
        if sheets := ElementTree.fromstring(xml).findall(f"{_EXCEL}Worksheet"):
            return {sheet.get(f"{_EXCEL}Name", ""): Grid(_xml_rows(sheet)) for sheet in sheets}
    raise UsageError(f"{file} is not a workbook, is damaged, or needs a password. Save it again as .xlsx or .csv.")


def _sheet_rows(sheet: CalamineSheet) -> Iterator[Row]:
    rows = [[_cell_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():  # One paper's cell, spanning its reviews
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(row):
                row[left] = rows[top][left]
    return enumerate(rows, 1)


def _cell_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell)


def _xml_rows(sheet: ElementTree.Element) -> Iterator[Row]:
    for number, row in enumerate(sheet.iter(f"{_EXCEL}Row"), 1):
        cells: list[str] = []
        for cell in row.findall(f"{_EXCEL}Cell"):
            cells += [""] * (int(cell.get(f"{_EXCEL}Index", 0)) - 1 - len(cells))
            data = cell.find(f"{_EXCEL}Data")
            cells.append("" if data is None else "".join(data.itertext()))
            cells += [""] * int(cell.get(f"{_EXCEL}MergeAcross", 0))
        yield number, cells
