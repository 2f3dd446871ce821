"""Time each of the engine's speed-ups, and profile them together: python -m benchmarks.speedups

Each path runs in a process of its own, so one that hangs or spoils the CUDA context costs only its own row.
"""

import multiprocessing
import time
from dataclasses import dataclass, replace
from itertools import chain
from multiprocessing.connection import Connection
from pathlib import Path

import torch
import typer

from selfcond.bench import race, workload
from selfcond.bench.baselines import ReusedCache
from selfcond.bench.workload import Workload
from selfcond.method.requests import Engine
from selfcond.proxy import kernel_trial, loading, trial
from selfcond.proxy.engine import choose_engine
from selfcond.proxy.shared import SharedPrefixEngine
from selfcond.proxy.speedups import BY_NAME, NATIVE, PLAIN, spelled

METHODS = ("words", "unquoted")
# The first come first if time runs out. "chosen" and "float8" take the usual speed-ups, less any that fail the trial.
PATHS = ("plain", "chosen", "float8", *(name for name in BY_NAME if BY_NAME[name] not in NATIVE), "reused cache")
PROFILED = ("plain", "chosen")
_PATH_SECONDS = 150


@dataclass(frozen=True)
class Outcome:
    contenders: list[race.Contender]  # by method, without their engines
    notes: list[str]
    profile: str = ""


def measure(path: str, model_name: str, work: Workload) -> Outcome:
    device, notes = loading.local_device("auto"), list[str]()
    dtype = loading.choose_dtype("float8" if path == "float8" else "auto", lambda: device)
    model, began = workload.load(model_name, dtype, device), time.perf_counter()
    engine: Engine
    if path in ("chosen", "float8"):
        engine = choose_engine(model, notes.append)
        notes.append(f"Choosing took {time.perf_counter() - began:.0f} s.")
    else:
        speedups = BY_NAME.get(path, PLAIN)
        engine = ReusedCache(model) if path == "reused cache" else SharedPrefixEngine(model, speedups)
    if isinstance(engine, SharedPrefixEngine):
        errors = kernel_trial.largest_errors(kernel_trial.Shape.of(model), engine.speedups)
        notes.append(f"Speed-ups: {spelled(engine.speedups)}. Attention's largest error: {max(errors.values()):.1e}.")
    contenders = []
    for method in METHODS:
        # Each paper after the first has a length that is new to the compiler and to cuDNN, and pays for that.
        papers = replace(work, method=method).requests(model.config.vocab_size)
        contenders.append(race.Contender(method, engine))
        race.take_turns(contenders[-1:], papers, model.device, lambda: None)
    profile = _profile(engine, work, model.config.vocab_size) if path in PROFILED else ""
    notes.append(f"{race.hardware(device)}, {dtype}.")
    return Outcome([replace(it, engine=None) for it in contenders], notes, profile)  # type: ignore[arg-type]


def _profile(engine: Engine, work: Workload, vocabulary: int) -> str:
    [reviews] = replace(work, papers=1).requests(vocabulary, seed=1)
    with torch.profiler.profile() as profiler:
        list(engine.score(list(chain(*reviews))))
    order = "self_device_time_total" if torch.cuda.is_available() else "self_cpu_time_total"
    return str(profiler.key_averages().table(sort_by=order, row_limit=15, max_name_column_width=60))


def _report(parent: Connection, path: str, model: str, work: Workload) -> None:
    try:
        parent.send(measure(path, model, work))
    except Exception as error:
        parent.send(Outcome([], [trial.failure(error)]))


def isolated(path: str, model: str, work: Workload, seconds: float) -> Outcome:
    if seconds <= 0:
        return Outcome([], ["no time was left"])
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["selfcond.bench.race"])  # Imports take longer than most paths.
    ours, theirs = processes.Pipe()
    child = processes.Process(target=_report, args=(theirs, path, model, work))
    child.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(seconds) else Outcome([], [f"it was stopped after {seconds:.0f} s"])
    except EOFError:
        return Outcome([], ["its process died"])
    finally:
        child.kill()
        child.join()


def page(outcomes: dict[str, Outcome], work: Workload) -> str:
    columns = ["Path", *(f"`{it}`, reviews/s" for it in METHODS), "Peak GB", "Largest change in a gain", "Notes"]
    rows, plain = [columns, ["---"] * len(columns)], outcomes.get("plain", Outcome([], [])).contenders
    for path, outcome in outcomes.items():
        cells = ["–"] * (len(columns) - 2)
        if found := outcome.contenders:
            change = f"{max(map(race.Contender.difference, found, plain)):.1e}" if plain else "–"
            rates = [f"{work.papers * work.reviews / it.seconds:.2f}" for it in found]
            cells = [*rates, f"{max(it.peak_bytes for it in found) / 1e9:.1f}", change]
        rows.append([path, *cells, " ".join(outcome.notes)])
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    profiles = [f"{path}:\n\n```\n{it.profile}```" for path, it in outcomes.items() if it.profile]
    return "\n\n".join([str(work), table, *profiles]) + "\n"


def main(
    output: Path = Path("gpu.md"),
    model: str = workload.RANDOM_8B,
    path: list[str] | None = None,
    paper_tokens: int = 12_000,
    review_tokens: int = 600,
    papers: int = 3,
    seconds: int = 400,
) -> None:
    work, outcomes = Workload(METHODS[0], paper_tokens, review_tokens, papers=papers), {}
    deadline = time.monotonic() + seconds
    for name in path or PATHS:
        outcomes[name] = isolated(name, model, work, min(deadline - time.monotonic(), _PATH_SECONDS))
        output.write_text(page(outcomes, work), encoding="utf-8")
    print(page(outcomes, work))


if __name__ == "__main__":
    typer.run(main)
