"""Check labelled tables, and join them into one list of examples whose order depends on their content alone."""

import hashlib
import re
from collections.abc import Mapping

import pandas as pd

from selfcond.errors import UsageError
from selfcond.files.text import count_words
from selfcond.screening.wording.folding import fold
from selfcond.screening.wording.language import is_english
from selfcond.screening.wording.trained import MIN_WORDS

_REGIMES = ("H", "MP", "PI", "FD")
_FAMILIES = {"gpt": r"gpt|^o\d", "gemini": "gemini|gemma", **{it: it for it in ("claude", "deepseek", "llama", "qwen")}}


def gather(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Give the H, MP and FD reviews that the model could judge, each text once."""
    if not tables:
        raise UsageError("There is no table to train on.")
    rows = pd.concat([_checked(name, table) for name, table in tables.items()], ignore_index=True)
    rows = rows[rows.regime != "PI"].assign(review=lambda it: it.review.map(fold))
    rows = rows.assign(words=rows.review.map(count_words).astype(int))
    rows = rows[(rows.words >= MIN_WORDS) & rows.review.map(is_english).astype(bool)]
    rows = rows.sort_values(["corpus", "paper_id", "regime", "generator", "review", "year"])
    rows = rows.drop_duplicates(["regime", "review"]).reset_index(drop=True)
    return rows.assign(family=rows.generator.map(family), paper_hash=list(map(paper_hash, rows.paper_id)))


def paper_hash(paper_id: str) -> int:
    """Give a number that is the same for a paper in every corpus."""
    return int.from_bytes(hashlib.sha256(paper_id.encode()).digest()[:7])


def family(generator: str) -> str:
    """Name the family of a model: a known one that its name mentions, or else the first word of its name."""
    name = generator.lower().rpartition("/")[2]
    known = (family for family, pattern in _FAMILIES.items() if re.search(pattern, name))
    return next(known, re.split(r"[\W\d_]", name)[0] or name)


def _checked(name: str, table: pd.DataFrame) -> pd.DataFrame:
    if missing := [it for it in ("review", "regime", "paper_id") if it not in table]:
        raise UsageError(f"{name} has no column named {' or '.join(missing)}, which training needs.")
    columns = ["review", "regime", "paper_id", "generator", "corpus", "year", "venue"]
    rows = table.reindex(columns=columns).astype("string").fillna("").reset_index(drop=True)
    regime = rows.regime.str.strip().str.upper()
    for problem, wrong in {
        "a regime that is not H, MP, PI or FD": ~regime.isin(_REGIMES),
        "no paper_id": rows.paper_id.str.strip() == "",
        "a year that is not one, such as 2021": ~rows.year.str.fullmatch(r"\s*((19|20)\d\d(\.0)?)?\s*"),
    }.items():
        if wrong.any():
            raise UsageError(
                f"{name} has {problem} in {wrong.sum():,} of its rows. The first is row {wrong.argmax() + 1}."
            )
    year = (rows.year + " " + rows.venue).str.extract(r"(?<!\d)((?:19|20)\d\d)(?!\d)")[0].astype(float)
    generator = rows.generator.str.strip().replace("", "unnamed").where(regime != "H", "")
    return rows.assign(regime=regime, generator=generator, corpus=rows.corpus.replace("", name), year=year)
