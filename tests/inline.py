"""The pipeline's own actors, called in turn in this process."""

from types import SimpleNamespace

import ray

from selfcond.pipeline import actors, reading, stream
from selfcond.pipeline.ledger import Ledger
from selfcond.pipeline.tasks import detect, generate, scoring


class Handle:
    """Looks like an actor's handle."""

    def __init__(self, target):
        self._target = target

    def __getattr__(self, name):
        return SimpleNamespace(remote=getattr(self._target, name))


def run_inline(monkeypatch):
    worked = []

    def arrivals(cluster, task, picks, placement, patience):
        ledger = Handle(Ledger())
        task = ray.cloudpickle.loads(ray.cloudpickle.dumps(task))
        preparer, runner = actors.Preparer(task, ledger), actors.Runner(task, ledger, placement.device)
        members = [
            m for block in reading.read_picks(reading.packed(list(picks.items()))) for m in reading.unpacked(block)
        ]
        worked.extend((member.item.review_id, method) for member in members for method in member.item.methods)
        for unit in sorted({member.pick.unit for member in members}):
            gathered = reading.gather(reading.packed([member for member in members if member.pick.unit == unit]))
            yield from reading.unpacked(runner(preparer(gathered)))

    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    monkeypatch.setattr(stream, "stream", arrivals)
    monkeypatch.setattr(actors, "ray", SimpleNamespace(get=lambda value: value))
    for module in (scoring, detect, generate):
        monkeypatch.setattr(module, "claim_device", lambda *_: "cpu")
    return worked
