"""Labelled tables from clones of two public repositories: python benchmarks/corpora.py SAHA PEERPRISM FOLDER

SAHA is FLAIR-IISc/ai-in-peer-review at cffc6649, and PEERPRISM is Reviewerly-Inc/PeerPrism at 7d2b90f3.
Both give their labels away by accidents of form, so every regime loses the same things.
"""

import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import typer

Row = dict[str, Any]

LEVELS = {"level1": "FD", "level2": "FD", "level3": "PI", "level4": "MP"}
TRANSFORMATIONS = {"rewritten": "MP", "extract_regenerate": "PI"}
SHORT_NAMES = {
    "gemma-3-27b-it": "gemma-3-27b",
    "gpt_4o_latest": "gpt-4o",
    "meta-llama-Llama-3.1-70B-Instruct-AWQ-INT4": "llama-3.1-70b-int4",
    "meta-llama-Llama-3.3-70B-Instruct": "llama-3.3-70b",
    "Qwen3-30B-A3B-Thinking-2507-FP8": "qwen3-30b-a3b-thinking",
}
BOOKKEEPING = re.compile("rating|recommendation|generation_model|prompt_name|source|label|.*_count|raw_model_output")
FORM_HEADINGS = (
    "review summary", "summary of the review", "paper summary", "summary of the paper", "summary", "main review",
    "review", "strengths? (?:and|&) weaknesses", "strengths?", "weaknesses", "questions",
    "limitations (?:and|&) societal impact", "limitations", "clarity,? quality,? novelty,? (?:and|&) reproducibility",
)  # fmt: skip
GIVEAWAYS = (  # of a whole line
    r"(?=.{,700}$).*\b(rewritten|original|rewrite of the) (peer )?review\b.*",
    r"(here is|here's) .{,60}review.*|the final answer is.*|(original|rewritten) (decision|rating).*|\W?rewrit.{,24}",
    r"\W*(overall |final |my )?((rating|recommendation|decision|score|confidence)(\W|and)*){1,2}(:.{,260})?",
    r"\W*\d\d?(/10)?\W*",
    r"\W*\d\d? ?[-–—:(] ?"
    r"(marginally|borderline|very|weak|strong|clear|accept|reject|good paper|ok|top \d|trivial|award).{,400}",
)


def lines(text: str) -> list[str]:
    """Without Markdown, blank lines or e-mail addresses."""
    text = re.sub(r"[\w.+-]{1,64}@[A-Za-z][\w.-]*\.[a-z]{2,6}\b", "[email]", text.replace("**", ""))
    stripped = (re.sub(r"^#+\s+", "", line.strip()) for line in re.split(r"[\r\n]", text))
    return [line for line in stripped if not re.fullmatch(r"([-*_]{3,})?", line)]


def unmarked(review: str) -> str:
    """A PeerPrism review without its title, remarks on rewriting, the form's headings and the rating."""
    first, *rest = lines(review) or [""]
    is_title = re.fullmatch(r"(?i)(\w+ ){,2}(peer.)?review( report)?(( ?[-–—:(]| of | for ).{,170}(?<!\.))?", first)
    kept = (line for line in ([] if is_title else [first]) + rest if not re.fullmatch("|".join(GIVEAWAYS), line, re.I))
    heading = re.compile(rf"^(({'|'.join(FORM_HEADINGS)})\s*(:\s*|$))+", re.IGNORECASE)
    return "\n".join(filter(None, (heading.sub("", line) for line in kept)))


def peerread_paper(data: Path, split: Path, number: str) -> Row:
    folder = data / "rawdata" / split
    entry = json.loads((folder / "reviews" / f"{number}.json").read_bytes())
    parsed = json.loads((folder / "parsed_pdfs" / f"{number}.pdf.json").read_bytes())["metadata"]
    blocks = ["## Abstract", entry.get("abstract") or parsed.get("abstractText") or ""]
    for section in parsed.get("sections") or ():
        without_margin = re.sub(r"(?m)^ *(\d )?(\d{3,4} ?)+$\n?", "", section.get("text") or "")
        blocks += [f"## {section['heading']}"] * bool(section.get("heading")) + [without_margin]
    venue = f"nips{split.parent.name}" if split.parts[0].startswith("nips") else split.parent.name.replace("_", "")
    title, paper = entry.get("title") or parsed.get("title") or "", "\n\n".join(filter(None, map(str.strip, blocks)))
    return {"paper_id": f"{venue}_{number}", "venue": venue, "title": " ".join(title.split()), "paper": paper}


def saha(data: Path) -> Iterator[Row]:
    """The hard subset, whose papers have reviews by five generators, and the humanised reviews."""
    hard, humanised = data / "cleandata" / "hard-subset", data / "humanization" / "humanized_data"
    for file in sorted(data.glob("rawdata/**/parsed_pdfs/*.pdf.json")):
        split, number = file.parents[1].relative_to(data / "rawdata"), file.name.removesuffix(".pdf.json")
        made: list[tuple[Any, ...]] = [
            (it, it.parent.name, it.parents[1].name, *re.split("@|:::", it.stem)[1:])
            for it in (hard / split / number).glob("level?/*/*@*:::*[0-9].txt")
        ]
        made += [
            (it, it.parents[1].name, it.parent.name, "humanized", it.stem.rpartition("_")[2])
            for it in (humanised / split).glob(f"*/level?/{number}_*[0-9].txt")
        ]
        if not made:
            continue
        paper = peerread_paper(data, split, number)
        for human in (data / "cleandata" / split / "reviews").glob(f"{number}_*[0-9].txt"):
            yield paper | _review(human, f"{paper['paper_id']}:human:{human.stem.rpartition('_')[2]}", "H")
        for text, model, level, variant, count in made:
            generator, prompt = SHORT_NAMES.get(model, model), f"L{level[-1]}-{variant}"
            source = None if LEVELS[level] == "FD" else f"{paper['paper_id']}:human:{count}"
            about = {"generator": generator, "prompt": prompt, "derived_from": source}
            yield paper | about | _review(text, f"{paper['paper_id']}:{generator}:{prompt}:{count}", LEVELS[level])


def _review(file: Path, review_id: str, regime: str) -> Row:
    return {"review_id": review_id, "regime": regime, "review": "\n".join(lines(file.read_text("utf-8", "replace")))}


def manuscript(file: Path) -> str:
    """From the abstract to the references, in whole paragraphs, without margin numbers or running heads."""
    text = unicodedata.normalize("NFKC", file.read_text("utf-8", "replace"))
    text = re.split(r"(?im)^\W*a ?bstract\b\W*", text, maxsplit=1)[-1]
    text = re.sub(r"(?ims)^[\d ]*(r ?eferences|bibliography)\s*$.*", "", text)
    text = re.sub(r"(?m)^(\d+|.* as a conference paper at ICLR.*|.*Processing Systems \(NeurIPS.*) *$", "", text)
    text = re.sub(r"[\x00-\x08\x0b-\x1f]|(?<=[a-z])-\n(?=[a-z])", "", text)
    return "\n\n".join(
        ["## Abstract", *(" ".join(block.split()) for block in re.split(r"\n\s*\n", text) if block.strip())]
    )


def prism(data: Path) -> Iterator[Row]:
    def entries(folder: str) -> Iterator[tuple[str, Row]]:
        for file in sorted((data / folder).glob("*.jsonl")):
            yield from (
                (file.stem.rpartition("_")[2], json.loads(line)) for line in file.read_bytes().splitlines() if line
            )

    def row(forum: str, name: str, regime: str, text: str, **about: str) -> Row:
        paper = papers[forum]
        return paper | about | {"review_id": f"{paper['paper_id']}:{name}", "regime": regime, "review": unmarked(text)}

    papers: dict[str, Row] = {}
    for _, entry in entries("human_reviews"):
        forum, venue = entry["forum_id"], f"{entry['venue']}{entry['year']}".lower()
        papers[forum] = {"paper_id": f"{venue}_{forum}", "venue": venue, "title": " ".join(entry["title"].split())}
        papers[forum]["paper"] = manuscript(data / "manuscript_markdowns" / f"{forum}.md")
        yield from (row(forum, f"human:{it['id']}", "H", it["full_review_text"]) for it in entry["reviews"])
    for model, entry in entries("synthetic_reviews"):
        for it in entry["reviews"]:
            text, prompt = "\n".join(it[field] for field in it if not BOOKKEEPING.fullmatch(field)), it["prompt_name"]
            yield row(entry["forum_id"], f"{model}:{prompt}", "FD", text, generator=model, prompt=prompt)
    for prompt, regime in TRANSFORMATIONS.items():
        for model, entry in entries(f"transformations/{prompt}"):
            for it in entry["reviews"]:
                forum, text = entry["forum_id"], it.get("text") or ""
                if text.strip() != it["full_review_text"].strip():  # which stands in for a failed generation
                    about = {"generator": model, "derived_from": f"{papers[forum]['paper_id']}:human:{it['id']}"}
                    yield row(forum, f"{model}:{prompt}:{it['id']}", regime, text, prompt=prompt, **about)


def table(rows: Iterator[Row]) -> pd.DataFrame:
    """Less stumps of papers or reviews, and what was made from those."""
    reviews = pd.DataFrame(rows).sort_values("review_id").drop_duplicates(["paper_id", "review"])
    reviews = reviews[(reviews.paper.str.len() > 6000) & (reviews.review.str.split().str.len() >= 20)]
    return reviews[reviews.derived_from.isna() | reviews.derived_from.isin(reviews.review_id)]


def main(saha_clone: Path, prism_clone: Path, folder: Path) -> None:
    both = table(saha(saha_clone / "data"))
    is_humanised = both.prompt.str.endswith("humanized", na=False)
    in_hard_subset = both.paper_id.isin(both.paper_id[both.generator.notna() & ~is_humanised])
    tables = {"saha": both[in_hard_subset & ~is_humanised], "humanized": both[is_humanised]}
    folder.mkdir(parents=True, exist_ok=True)
    for name, reviews in (tables | {"prism": table(prism(prism_clone / "data"))}).items():
        reviews.to_parquet(folder / f"{name}.parquet", index=False, compression="zstd")
        print(f"{name}: {reviews.paper_id.nunique()} papers, {reviews.regime.value_counts().to_dict()}")


if __name__ == "__main__":
    typer.run(main)
