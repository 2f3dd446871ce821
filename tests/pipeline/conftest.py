import json
from pathlib import Path

import pytest

from tests import samples
from tests.rays import Driver


class ToyRun:
    def __init__(self, folder, head):
        self.table, self.run, self.address = folder / "input.parquet", folder / "run", head.address
        self.hold = folder / "run.hold"

    def given(self, rows):
        samples.write(self.table, rows)
        return rows

    def start(self, prefix=(), **options):
        options = json.dumps({"address": self.address} | options)
        return Driver("-m", "tests.pipeline.toy", self.table, self.run, options, prefix=prefix)

    def worked(self):
        """(process, review) for every review that an actor has begun."""
        log = Path(f"{self.run}.log")
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [(int(pid), review) for pid, review in (line.split(maxsplit=1) for line in lines)]

    def committed(self):
        return list(self.run.glob("tokens/part-*.parquet"))


@pytest.fixture
def toy(tmp_path, head):
    return ToyRun(tmp_path, head)
