"""What `generate` publishes: `outcomes/` accounts for every row, and `reviews/` holds those that succeeded."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from selfcond.generation.kinds import KINDS, Variant
from selfcond.inputs.columns import with_column
from selfcond.inputs.shards import GENERATED
from selfcond.inputs.survey import Survey
from selfcond.parquet import write_table
from selfcond.runs.generated import write_shards
from selfcond.runs.schema import REPLIES, RunRecord
from selfcond.runs.statuses import OK
from selfcond.runs.tables import Tables, join_to_input
from selfcond.storage import Location

_REVIEWERS_OWN = ("reviewer_id", "url", "rating", "confidence")  # true of a polished review, but of no other


def _publish(folder: Location, record: RunRecord, survey: Survey, positions: Sequence[int], results: pa.Table) -> None:
    account = join_to_input(survey.carried, positions, results.drop_columns(["text", "bullets"]))
    write_table(folder / "outcomes" / "part-00000.parquet", account)
    good = pc.equal(results["status"], OK)
    sources = pa.array(positions, pa.int64()).filter(good)
    table = _as_input(record, survey.carried.take(sources), results.filter(good))
    write_shards(folder / GENERATED, survey, sources.to_pylist(), table)


def _as_input(record: RunRecord, rows: pa.Table, results: pa.Table) -> pa.Table:
    regime, model = KINDS[record.settings["kind"]].regime, record.model
    if regime is None:
        return with_column(rows, "bullets", results["bullets"])
    methods = results["method"].to_pylist()
    seed = f",seed={record.settings['seed']}" if record.settings["seed"] else ""
    ids = [
        f"{source}:{model}:{name}{seed}" for source, name in zip(rows["review_id"].to_pylist(), methods, strict=True)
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


REPLY_TABLES = Tables("replies", REPLIES, REPLIES.names, _publish)
