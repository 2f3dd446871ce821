"""Generation as a task."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from selfcond.errors import RowError
from selfcond.generation import prompts, replies
from selfcond.generation.kinds import ASPECTS, KINDS, Variant
from selfcond.generation.prompts import Request
from selfcond.inputs import cells
from selfcond.inputs.columns import with_column
from selfcond.inputs.shards import GENERATED
from selfcond.inputs.survey import Survey
from selfcond.method.families import Draw
from selfcond.method.pieces import Tokenizer, cut_paper
from selfcond.papers.parser import Parser
from selfcond.parquet import write_table
from selfcond.pipeline.task import Batch, Item, Result, Unit, Worker
from selfcond.pipeline.tasks.scoring import read_paper
from selfcond.runs.generated import write_shards
from selfcond.runs.schema import REPLIES, RunRecord
from selfcond.runs.scores import join_to_input
from selfcond.runs.statuses import OK
from selfcond.storage import Location

Model: TypeAlias = Callable[[Sequence[Request]], list[str | RowError]]

REQUESTS_PER_UNIT = 32
BULLET_TRIES = 3
_REVIEWERS_OWN = ("reviewer_id", "url", "rating", "confidence")  # true of a polished review, but of no other


@dataclass
class GenerateTask:
    record: RunRecord
    kind: str
    template: str
    guidelines: str
    seed: int
    paper_limit: int
    tokenizer: Tokenizer = field(repr=False)
    load: Callable[[str], Model]  # from the device

    results_folder = "replies"
    schema = REPLIES
    summary: Sequence[str] = tuple(REPLIES.names)
    fields: Sequence[str] = ()

    def cost(self, characters: int, methods: Sequence[str]) -> float:
        return len(methods) / REQUESTS_PER_UNIT

    def preparer(self) -> Callable[[Unit], Batch]:
        return partial(self._prepare, Parser())

    def worker(self, device: str, warn: Callable[[str], None]) -> Worker:
        return partial(self._generate, self.load(device))

    def publish(self, folder: Location, survey: Survey, positions: Sequence[int], results: pa.Table) -> None:
        """`outcomes/` accounts for every row, and `reviews/` holds those that succeeded."""
        account = join_to_input(survey.carried, positions, results.drop_columns(["text", "bullets"]))
        write_table(folder / "outcomes" / "part-00000.parquet", account)
        good = pc.equal(results["status"], OK)
        sources = pa.array(positions, pa.int64()).filter(good)
        table = self._as_input(survey.carried.take(sources), results.filter(good))
        write_shards(folder / GENERATED, survey, sources.to_pylist(), table)

    def _prepare(self, parser: Parser, unit: Unit) -> Batch:
        whole = read_paper(parser, unit.paper, self.tokenizer, self.paper_limit).text
        paper, _ = cut_paper(self.tokenizer, whole, self.paper_limit)
        shared = {"paper": paper, "title": unit.title, "guidelines": self.guidelines, "aspects": ASPECTS}
        batch = Batch(len(paper) < len(whole) if KINDS[self.kind].needs_paper else None, [])
        for item in unit.items:
            try:
                batch.parts.append((item, [self._request(item, Variant.parse(name), shared) for name in item.methods]))
            except RowError as error:
                batch.settled.extend(item.failures(error))
        return batch

    def _request(self, item: Item, variant: Variant, shared: dict[str, Any]) -> Request:
        if item.fields["regime"] not in (None, "H"):
            raise RowError("not_human", f"Only H and unlabelled reviews are used, and this is {item.fields['regime']}.")
        values = shared | item.fields | {"review": item.review, "words": len(item.review.split())}
        if variant.n_bullets:
            values["bullets"] = self._chosen_bullets(item, variant)
        seed = int(cells.digest(str(self.seed), item.content, variant.name)[:7], 16)
        return Request(prompts.messages(self.template, values | variant.columns), variant.temperature, seed)

    def _chosen_bullets(self, item: Item, variant: Variant) -> list[str]:
        """A review has one random order for all k, so each rung of the ladder holds the one below."""
        bullets = item.fields["bullets"]
        if not isinstance(bullets, list) or len(bullets) != len(ASPECTS):
            raise RowError("no_bullets", "The row's bullets column does not hold eight bullets.")
        if variant.bullet_order == "random":
            bullets = [bullets[i] for i in Draw(f"{self.seed}\0{item.review}".encode(), 0).shuffled(len(bullets))]
        return bullets[: variant.n_bullets]

    def _generate(
        self, model: Model, truncated: bool | None, parts: Sequence[tuple[Item, list[Request]]]
    ) -> Iterator[list[Result]]:
        requests = [request for _, own in parts for request in own]
        found = iter(_bullets(model, requests) if self.kind == "bullets" else _read(model(requests), replies.review))
        column = "bullets" if self.kind == "bullets" else "text"
        for item, _ in parts:
            yield [
                item.failures(reply, [method])[0]
                if isinstance(reply := next(found), RowError)
                else item.result(method, paper_truncated=truncated, **{column: reply})
                for method in item.methods
            ]

    def _as_input(self, rows: pa.Table, results: pa.Table) -> pa.Table:
        regime, model = KINDS[self.kind].regime, self.record.model
        if regime is None:
            return with_column(rows, "bullets", results["bullets"])
        methods = results["method"].to_pylist()
        seed = f",seed={self.seed}" if self.seed else ""
        ids = [
            f"{source}:{model}:{name}{seed}"
            for source, name in zip(rows["review_id"].to_pylist(), methods, strict=True)
        ]
        made = {
            "derived_from": rows["review_id"],
            "review_id": pa.array(ids, pa.string()),
            "regime": pa.repeat(regime, len(rows)),
            "generator": pa.repeat(model, len(rows)),
            "review": results["text"],
        }
        settings = pa.Table.from_pylist([Variant.parse(name).columns for name in methods])
        dropped = ("bullets", *(_REVIEWERS_OWN if regime != "MP" else ()))
        kept = {name: rows[name] for name in rows.schema.names if name not in dropped}
        return pa.table(kept | made | {name: settings[name] for name in settings.schema.names})


def _read(raw: Sequence[str | RowError], reader: Callable[[str], Any]) -> list[Any]:
    def read(reply: str | RowError) -> Any:
        try:
            return reply if isinstance(reply, RowError) else reader(reply)
        except RowError as error:
            return error

    return [read(reply) for reply in raw]


def _bullets(model: Model, requests: Sequence[Request], tries: int = BULLET_TRIES) -> list[list[str] | RowError]:
    """Greedy decoding would repeat itself, so a retry shows the model its reply and what that lacked."""
    raw = model(requests)
    found = _read(raw, replies.bullets)
    again = {
        position: replace(
            requests[position],
            messages=[
                *requests[position].messages,
                {"role": "assistant", "content": prompts.as_text(str(raw[position]))},
                {"role": "user", "content": f"{fault} Give all eight points again, in the form that I asked for."},
            ],
        )
        for position, fault in enumerate(found)
        if isinstance(fault, RowError) and fault.status == "incomplete_bullets"
    }
    if again and tries > 1:
        for position, better in zip(again, _bullets(model, list(again.values()), tries - 1), strict=True):
            found[position] = better
    return found
