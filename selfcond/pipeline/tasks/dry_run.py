"""`selfcond score --dry-run`: the work that is left, and its cost, with no weights and no Ray."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from selfcond.errors import RowError
from selfcond.method import pieces
from selfcond.papers.parser import Parser
from selfcond.pipeline import reading
from selfcond.pipeline.job import Job, Options, PathLike
from selfcond.pipeline.plan import Pick
from selfcond.pipeline.task import Unit
from selfcond.pipeline.tasks.score import Settings, check, make_task
from selfcond.pipeline.tasks.scoring import ScoreTask
from selfcond.proxy.arithmetic import H100_FLOPS, TARGET_SHARE, Arithmetic

# Parsing every PDF would be most of the job's CPU cost, so their text is estimated from their pages.
TOKENS_PER_PAGE = 1000
PARSE_SECONDS_PER_PAGE = 0.6


@dataclass
class Estimate:
    papers: int
    reviews: int
    reviews_left: int = 0
    papers_cut: set[str] = field(default_factory=set)
    reviews_cut: int = 0
    paper_tokens: int = 0
    review_tokens: int = 0
    pdf_pages: int = 0
    flops: float = 0
    failures: Counter[str] = field(default_factory=Counter)

    @property
    def gpu_hours(self) -> float:
        return self.flops / (H100_FLOPS * TARGET_SHARE) / 3600

    @property
    def parsing_hours(self) -> float:
        return self.pdf_pages * PARSE_SECONDS_PER_PAGE / 3600


def estimate(inputs: PathLike | Iterable[PathLike], output: PathLike, wanted: Settings, options: Options) -> Estimate:
    from selfcond.proxy.loading import load_config

    check(wanted)
    with Job(inputs, output, options, dry=True) as job, Parser() as parser:
        task, _ = make_task(job, wanted)
        books, picks = job.plan(task)
        counts = books.record().counts
        found = Estimate(counts.papers, counts.reviews)
        found.failures.update(fault.status for row in job.survey.rows if (fault := row.review_fault or row.paper_fault))
        contexts: dict[int, int | RowError] = {}
        reviews: list[tuple[Pick, int, bool]] = []
        seen: set[str] = set()
        for shard, chosen in picks.items():
            for member in reading.members(shard, chosen):
                target = pieces.target(task.tokenizer, member.item.review, task.limits.review)
                reviews.append((member.pick, len(target.ids), target.truncated))
                if member.pick.brings_paper:
                    try:
                        paper = member.pick.row.paper
                        counted = found if paper not in seen else replace(found)
                        contexts[member.pick.unit] = _context(task, parser, reading.assemble([member]), paper, counted)
                        seen.add(paper)
                    except RowError as error:
                        contexts[member.pick.unit] = error
        _add_reviews(
            found, task, Arithmetic.of(load_config(task.checkpoint), task.checkpoint.parameters), contexts, reviews
        )
        return found


def _context(task: ScoreTask, parser: Parser, unit: Unit, paper: str, found: Estimate) -> int:
    limit = task.limits.paper
    text = unit.paper if isinstance(unit.paper, str) else ""
    context = pieces.context(task.tokenizer, unit.title, text, task.instruction, limit)
    tokens, cut = context.paper_tokens, context.truncated
    if isinstance(unit.paper, bytes):
        pages = parser.page_count(unit.paper)
        tokens, cut = min(pages * TOKENS_PER_PAGE, limit), pages * TOKENS_PER_PAGE > limit
        found.pdf_pages += min(pages, limit // TOKENS_PER_PAGE + 1)
    found.paper_tokens += tokens
    if cut:
        found.papers_cut.add(paper)
    return len(context.ids) - context.paper_tokens + tokens


def _add_reviews(
    found: Estimate,
    task: ScoreTask,
    arithmetic: Arithmetic,
    contexts: dict[int, int | RowError],
    reviews: Sequence[tuple[Pick, int, bool]],
) -> None:
    found.flops += sum(arithmetic.flops(0, tokens, 0) for tokens in contexts.values() if isinstance(tokens, int))
    for pick, tokens, cut in reviews:
        context = contexts.get(pick.unit, RowError("input_changed", ""))
        if isinstance(context, RowError):
            found.failures[context.status] += 1
            continue
        found.reviews_left += 1
        found.review_tokens += tokens
        found.reviews_cut += cut
        found.flops += arithmetic.flops(context, tokens, tokens)
        for method in map(task.methods.__getitem__, pick.item.methods):
            hinted = round(tokens * (1 + method.options.get("ratio", 0.2)))
            found.flops += method.draws * arithmetic.flops(context, hinted, tokens)
            opening = min(tokens, method.opening_tokens)
            found.flops += arithmetic.flops(0, opening, opening)
