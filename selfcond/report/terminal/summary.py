"""This tells a chair how many reviews are flagged, how many chance would give, and what to open."""

from collections.abc import Iterator
from typing import Any

from rich.console import Console

from selfcond.files.printable import printable
from selfcond.report.formatting import table
from selfcond.report.statements import basis_of_the_rate, by_chance, in_words
from selfcond.report.summary import some_of

_GROUPS_SHOWN = 50


def show_summary(summary: dict[str, Any], console: Console) -> None:
    console.print(_headline(summary), style="bold")
    console.print(printable("\n".join(_sentences(summary))), soft_wrap=True)
    if shares := summary["by"]:
        rows = (
            [
                it["column"],
                it["value"] or "–",
                f"{it['judged']:,}",
                f"{it['share']:.1%}",
                f"{it['low']:.1%}–{it['high']:.1%}",
            ]
            for it in shares[:_GROUPS_SHOWN]
        )
        title = "\nFlagged in each group" + ", of which the report has more" * (len(shares) > _GROUPS_SHOWN)
        console.print(table(title, ["Column", "Value"], ["Judged", "Flagged", "95% interval"], rows))
    for warning in summary["warnings"]:
        console.print(printable(f"Warning: {warning}"), style="yellow", soft_wrap=True)
    console.print(f"Open {summary['report']}" if summary["report"] else "Pass -o to write the report.", soft_wrap=True)


def _headline(summary: dict[str, Any]) -> str:
    if not summary["judged"]:
        return f"No review could be judged. Findings alone flag {summary['flagged']:,} of the {summary['reviews']:,}."
    return f"{summary['flagged']:,} of {summary['judged']:,} reviews are flagged for reading."


def _sentences(summary: dict[str, Any]) -> Iterator[str]:
    if summary["judged"]:
        yield by_chance(summary)
        yield basis_of_the_rate(summary["guaranteed"])
    yield f"A flag is a reason to read a review, never a verdict. The reviews were judged by {summary['judged_by']}."
    if reasons := summary["not_judged"]:
        yield f"Not judged: {_counted(reasons)}."
    if findings := summary["findings"]:
        yield f"Reviews with a finding that you can check yourself: {_counted(findings)}."
    if papers := summary["papers_with_hidden_messages"]:
        yield f"These papers hide text that addresses a reviewer or a model: {some_of(papers)}."
    if decided := summary["decisions"]:
        yield f"Decisions: {_counted(decided)}."
    if files := summary["decision_files"]:
        yield f"Decisions were read from: {some_of(files)}."
    if chairs := summary["unanswered"]:
        yield f"These area chairs have flags, and have not answered: {some_of(chairs)}."


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {in_words(name)}" for name, count in sorted(counts.items()))
