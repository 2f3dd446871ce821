"""Self-Conditioning as a task."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from selfcond.errors import RowError
from selfcond.inputs.survey import Survey
from selfcond.method import passes, pieces
from selfcond.method.estimator import LogProbs
from selfcond.method.families import Material
from selfcond.method.hints import Method
from selfcond.method.passes import Passes
from selfcond.method.pieces import Branch, Context, Limits, Tokenizer
from selfcond.method.salience import Weights
from selfcond.papers.parser import Paper, Parser
from selfcond.pipeline.placement import claim_device
from selfcond.pipeline.task import Batch, Item, Result, Unit, Worker
from selfcond.proxy.checkpoint import Checkpoint
from selfcond.runs.schema import MEASURES, RESULT, TOKENS, RunRecord
from selfcond.runs.scores import write_scores
from selfcond.storage import Location

if TYPE_CHECKING:
    from selfcond.proxy.engine import Engine

UNIT_TOKENS = 200_000  # of branches: reading the longest context again for each unit then costs about a tenth
CHARACTERS_PER_TOKEN = 4


class ScoreTables:
    """The tables of any task that gives scores."""

    record: RunRecord
    results_folder = "tokens"
    schema = TOKENS
    summary: Sequence[str] = (*RESULT.names, *MEASURES.names)
    fields: Sequence[str] = ()

    def publish(self, folder: Location, survey: Survey, positions: Sequence[int], results: pa.Table) -> None:
        write_scores(folder, self.record.model, survey.carried, positions, results)


@dataclass
class ScoreTask(ScoreTables):
    record: RunRecord
    checkpoint: Checkpoint
    dtype: str
    seed: int
    instruction: str
    limits: Limits
    methods: dict[str, Method]
    tokenizer: Tokenizer = field(repr=False)
    weights: Weights | None = field(repr=False)

    def cost(self, characters: int, methods: Sequence[str]) -> float:
        tokens = min(characters / CHARACTERS_PER_TOKEN, self.limits.review) + 16
        chosen = map(self.methods.__getitem__, methods)
        return (tokens + sum(1.3 * tokens * it.draws + min(tokens, it.opening_tokens) for it in chosen)) / UNIT_TOKENS

    def preparer(self) -> Callable[[Unit], Batch]:
        return partial(self._prepare, Parser())

    def worker(self, device: str, warn: Callable[[str], None]) -> Worker:
        from selfcond.proxy.engine import choose_engine
        from selfcond.proxy.loading import load_model

        model = load_model(self.checkpoint, self.dtype, claim_device(device, self.checkpoint.parameters))
        return partial(self._score, choose_engine(model, warn))

    def _prepare(self, parser: Parser, unit: Unit) -> Batch:
        paper = read_paper(parser, unit.paper, self.tokenizer, self.limits.paper)
        context = pieces.context(self.tokenizer, unit.title, paper.text, self.instruction, self.limits.paper)
        paperless = pieces.context(self.tokenizer, unit.title, "", self.instruction, 0)
        batch = Batch((context, paperless, paper.notes), [])
        for item in unit.items:
            review = Material(
                pieces.target(self.tokenizer, item.review, self.limits.review), self.tokenizer, self.weights
            )
            planned = Passes(review.target, Branch(pieces.bridge(self.tokenizer), review.target.ids), [], [], [])
            for method in map(self.methods.__getitem__, item.methods):
                try:
                    if not review.words:
                        raise RowError("empty_review", "No word of the review lies within --max-review-tokens.")
                    passes.require_room(planned.baseline, self._room(context))
                    if not method.family.hint:
                        planned.openings.append(passes.opening(method, planned.baseline, review.target))
                    elif method.family.needs_baseline:
                        planned.late.append(method)
                    else:
                        planned.early.append(passes.draw(method, review, self.seed, self._room(context)))
                except RowError as error:
                    batch.settled.extend(item.failures(error, [method.name]))
            if planned.early or planned.late or planned.openings:
                batch.parts.append((item, planned))
        return batch

    def _score(self, engine: "Engine", shared: Any, parts: Sequence[tuple[Item, Passes]]) -> Iterator[list[Result]]:
        import torch

        context, paperless, notes = shared
        about = {"paper_tokens": context.paper_tokens, "paper_truncated": context.truncated, "paper_notes": notes}
        try:
            score = partial(engine.score, engine.prefill(context.ids))
            scored = score(branch for _, planned in parts for branch in planned.branches())
            openings = [opening.branch for _, planned in parts for opening in planned.openings]
            unaided = engine.score(engine.prefill(paperless.ids), openings) if openings else iter(())
            for item, planned in parts:
                baseline = next(scored)
                results = [
                    *self._hinted_results(item, planned, context, baseline, scored, score),
                    *_beyond_results(item, planned, baseline, unaided),
                ]
                yield [result | about for result in results]
        except torch.OutOfMemoryError:
            raise RowError("out_of_memory", "One pass does not fit. Raise --gpus-per-model.") from None

    def _hinted_results(
        self,
        item: Item,
        planned: Passes,
        context: Context,
        baseline: LogProbs,
        scored: Iterator[LogProbs],
        score: Callable[[Sequence[Branch]], Iterator[LogProbs]],
    ) -> Iterator[Result]:
        review = Material(planned.target, self.tokenizer, self.weights, baseline)
        late = []
        for method in planned.late:
            try:
                late.append(passes.draw(method, review, self.seed, self._room(context)))
            except RowError as error:
                yield from item.failures(error, [method.name])
        scored_late = score([branch for draws in late for branch in draws.branches])
        for group, source in ((planned.early, scored), (late, scored_late)):
            for draws in group:
                try:
                    yield item.result(draws.method.name, **passes.measure(planned.target, draws, baseline, source))
                except RowError as error:
                    yield from item.failures(error, [draws.method.name])

    def _room(self, context: Context) -> int | None:
        return self.checkpoint.window and self.checkpoint.window - len(context.ids)


def _beyond_results(item: Item, planned: Passes, baseline: LogProbs, unaided: Iterator[LogProbs]) -> Iterator[Result]:
    for method, _ in planned.openings:
        try:
            yield item.result(method.name, **passes.measure_beyond(planned.target, method, baseline, next(unaided)))
        except RowError as error:
            yield from item.failures(error, [method.name])


def read_paper(parser: Parser, paper: str | bytes | None, tokenizer: Tokenizer, limit: int) -> Paper:
    """No page past the token limit is parsed."""
    if isinstance(paper, bytes):
        return parser.parse(paper, enough=lambda text: pieces.fills(tokenizer, text, limit))
    return Paper(paper or "")
