"""What the input asks for, what the run lacks of it, and that work dealt into units."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from selfcond.errors import RowError
from selfcond.inputs import columns
from selfcond.inputs.cells import as_text, digest
from selfcond.inputs.survey import Row, Survey
from selfcond.pipeline.task import Item, Task, result_key
from selfcond.runs.statuses import OK, PENDING, TRANSIENT
from selfcond.storage import Location


class Slot(NamedTuple):
    """One row of output."""

    position: int  # in the survey
    method: str
    key: str


@dataclass(frozen=True)
class Pick:
    """A row to read. One row of each unit brings the paper; the others leave their copies behind."""

    row: Row
    item: Item
    unit: int
    brings_paper: bool


class Plan:
    def __init__(self, survey: Survey, task: Task, needs_paper: bool) -> None:
        self.survey, self._task, self._needs_paper = survey, task, needs_paper
        self.review_ids: list[str] = survey.carried["review_id"].to_pylist()
        self._fields = {name: columns.values(survey.carried, name) for name in task.fields}
        self.contents = [self._content(position) for position in range(len(survey.rows))]
        self.faults: dict[int, RowError] = {
            position: fault
            for position, row in enumerate(survey.rows)
            if (fault := row.review_fault or (row.paper_fault if needs_paper else None))
        }
        self.slots = [
            Slot(position, method, result_key(content, method))
            for position, content in enumerate(self.contents)
            for method in task.record.methods
        ]

    def status(self, slot: Slot, stored: Mapping[str, str]) -> str:
        fault = self.faults.get(slot.position)
        return fault.status if fault else stored.get(slot.key, PENDING)

    def counts(self, stored: Mapping[str, str]) -> dict[str, int]:
        return dict(Counter(self.status(slot, stored) for slot in self.slots).most_common())

    def picks(self, stored: Mapping[str, str], retry_failed: bool) -> dict[Location, list[Pick]]:
        """The rows with work left, by shard. Equal content is worked once, however many rows hold it."""
        contexts: dict[tuple[str | None, ...], list[tuple[Row, Item]]] = defaultdict(list)
        for position, methods in self._lacking(stored, retry_failed):
            row = self.survey.rows[position]
            fields = {name: values[position] for name, values in self._fields.items()}
            item = Item(self.contents[position], self.review_ids[position], methods, fields)
            contexts[self._context(row)].append((row, item))
        picks: dict[Location, list[Pick]] = defaultdict(list)
        unit = -1
        for members in contexts.values():
            room = -1.0
            for row, item in sorted(members, key=lambda member: member[1].content):
                cost = self._task.cost(row.review_characters, item.methods)
                if opens := cost > room:
                    unit, room = unit + 1, 1.0
                room -= cost
                picks[row.shard].append(Pick(row, item, unit, brings_paper=opens and self._needs_paper))
        return picks

    def _lacking(self, stored: Mapping[str, str], retry_failed: bool) -> Iterator[tuple[int, tuple[str, ...]]]:
        first: dict[str, int] = {}
        methods: dict[int, list[str]] = defaultdict(list)
        for position, method, key in self.slots:
            if position not in self.faults and first.setdefault(key, position) == position:
                status = stored.get(key, PENDING)
                if status == PENDING or status in TRANSIENT or (retry_failed and status != OK):
                    methods[position].append(method)
        return ((position, tuple(names)) for position, names in methods.items())

    def _context(self, row: Row) -> tuple[str | None, ...]:
        return (row.paper, row.title) if self._needs_paper else ()

    def _content(self, position: int) -> str:
        row = self.survey.rows[position]
        return digest(*self._context(row), row.review, *(as_text(found[position]) for found in self._fields.values()))
