"""Tables with one row for each review: anybody's spreadsheet, and the exports of HotCRP and CMT."""

from selfcond.errors import UsageError
from selfcond.inputs.grids import name_key
from selfcond.inputs.sheets import SUFFIXES, read_sheet, read_sheets
from selfcond.sources import forms
from selfcond.sources.archive import Archive, Request
from selfcond.sources.columns import CONFIDENCE, RATING, first_named, year_in
from selfcond.sources.rows import Sheet, add_sheets, find_roles


def read_table(request: Request) -> Archive:
    archive, sheets = Archive(), []
    for file in request.files(SUFFIXES):
        table = read_sheet(file)
        sheets.append(Sheet(file, file.name, table, find_roles(file, table, request.columns)))
        if "review" in map(name_key, table.column_names):  # Beside it, a column must say that it is prose.
            others = [n for n in table.column_names if not forms.is_plainly_prose(n) and not forms.is_confidential(n)]
            archive.not_prose |= dict.fromkeys(others, forms.OTHER)
    return add_sheets(archive, sheets)


def read_hotcrp(request: Request) -> Archive:
    sheets = []
    for file in request.files((".csv",)):
        table = read_sheet(file)
        names = {name_key(name): name for name in table.column_names}
        if not {"paper", "title"} <= names.keys():
            raise UsageError(f"{file} is not HotCRP's review CSV, which starts with the columns paper and title.")
        ids = {"paper_id": names["paper"]} | ({"review_id": names["review"]} if "review" in names else {})
        sheets.append(Sheet(file, file.name, table, find_roles(file, table, ids | dict(request.columns))))
    return add_sheets(Archive(), sheets)


def read_cmt(request: Request) -> Archive:
    archive, sheets = Archive(), []
    for file in request.files(SUFFIXES):
        for track, table in read_sheets(file).items():
            names = table.column_names
            if not first_named(names, ["paper_id"]):
                raise UsageError(f"{file} is not CMT's review export, which has a column Paper ID.")
            if first_named(names, ["meta_reviewer.*"]):
                archive.left_out["meta-reviews"] += table.num_rows
                continue
            # A multiple-choice question has a second column, "Q3 (... - Value)", with the choice's number.
            numbers = [name for name in names if name.endswith("- Value)")]
            questions = {name.split()[0] for name in numbers}
            archive.not_prose |= {name: forms.CHOICE for name in names if name.split()[0] in questions}
            scales = {"rating": first_named(numbers, RATING), "confidence": first_named(numbers, CONFIDENCE)}
            given = {role: name for role, name in scales.items() if name} | dict(request.columns)
            venue = {"venue": track, "year": year} if (year := year_in(track)) else {}
            sheets.append(Sheet(file, track or file.name, table, find_roles(file, table, given), venue))
    return add_sheets(archive, sheets)
