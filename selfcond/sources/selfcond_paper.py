"""The JSON that the Self-Conditioning authors release: papers as text, each with reviews named by their source."""

import hashlib
import re

from selfcond.errors import UsageError
from selfcond.inputs.text import json_values, tidy
from selfcond.sources.archive import Archive, Request, Review, Submission

_HUMAN = re.compile(r"(human|(anon)?reviewer)[-_ ]?[0-9]*|reviewer_\w{4}", re.IGNORECASE)
_POLISHED = re.compile(r"human_r_(.+)", re.IGNORECASE)
_INFORMED = re.compile(r"bullet|partial|(?<![a-z])k[=_]?[0-9]", re.IGNORECASE)
_MODEL = re.compile(r"gpt|claude|gemini|gemma|llama|qwen|mistral|deepseek", re.IGNORECASE)


def read_selfcond_paper(request: Request) -> Archive:
    archive, unknown = Archive(), set()
    for file in request.files((".json", ".jsonl")):
        for paper in json_values(file, file.read()):
            try:
                text = tidy(paper["paper_text"] or "")
                # The files name no venue or year, and their ids repeat from one to the next.
                paper_id = f"{paper['id']}_{hashlib.sha256(text.encode()).hexdigest()[:6]}"
                reviews = [(str(review["reviewer"]), review["text"]) for review in paper["reviews"]]
            except (KeyError, TypeError, AttributeError):
                raise UsageError(
                    f"{file} must be a list of {{id, title, paper_text, reviews: [{{reviewer, text}}]}}."
                ) from None
            archive.submissions[paper_id] = Submission((str(paper["id"]),), text=text)
            for source, review in reviews:
                regime, generator = _origin(source)
                unknown |= set() if regime else {source}
                columns = {"title": paper.get("title"), "regime": regime, "generator": generator}
                archive.reviews.append(Review(paper_id, {"text": review}, columns=columns))
    if unknown:
        archive.remarks.append(f"These sources got no regime, since none is known: {', '.join(sorted(unknown))}.")
    return archive


def _origin(source: str) -> tuple[str | None, str | None]:
    """Regime and generator. The paper's figures label a rewriting `human_r_{model}`."""
    if _HUMAN.fullmatch(source):
        return "H", None
    if polished := _POLISHED.fullmatch(source):
        return "MP", polished[1]
    if _INFORMED.search(source):
        return "PI", source
    return "FD" if _MODEL.search(source) and "human" not in source.lower() else None, source
