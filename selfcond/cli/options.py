"""What the commands that run a job share: their flags, and the way they run."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial, update_wrapper
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from selfcond.cli.console import results
from selfcond.cli.progress import watching

if TYPE_CHECKING:
    from selfcond.tasks.task import Settings

_where = partial(Option, rich_help_panel="Where it runs")
_again = partial(Option, rich_help_panel="Continuing a run")

Inputs = Annotated[
    list[str],
    typer.Argument(metavar="INPUT...", help="Parquet files or folders of them, or spreadsheets: paths or URIs."),
]
Output = Annotated[str, Option("--output", "-o", metavar="RUN", help="The run folder: a path or URI.")]
Seed = Annotated[int, Option(help="Seeds every random draw.")]
Parser = Annotated[str, Option(help="How PDFs are read: layout, which gives Markdown, or fast.")]
Dtype = Annotated[str, Option(help="bfloat16, float16, float32, the inexact float8, or auto to suit the hardware.")]


@dataclass(frozen=True)
class JobFlags:
    dtype: Dtype = "auto"
    trust_remote_code: Annotated[bool, Option("--trust-remote-code", help="Run code that comes with the model.")] = (
        False
    )
    device: Annotated[str, _where(help="auto, cpu, or cuda, which waits for GPU workers.")] = "auto"
    address: Annotated[str | None, _where(help="A running Ray: HOST:PORT or auto. Without it, a private one.")] = None
    gpus_per_model: Annotated[int, _where(min=1, help="Cards that one copy of the model spans.")] = 1
    patience: Annotated[float, _where(min=0, metavar="MINUTES", help="Stop when nothing happens for so long.")] = 60
    retry_failed: Annotated[bool, _again("--retry-failed", help="Try failed rows again.")] = False
    prune: Annotated[bool, _again("--prune", help="Drop rows that the input no longer has.")] = False
    reparse: Annotated[bool, _again("--reparse", help="Redo rows whose PDF another parser version read.")] = False

    @property
    def loading(self) -> dict[str, Any]:
        """The flags that go into a task's settings."""
        return {"dtype": self.dtype, "trust_remote_code": self.trust_remote_code}

    def run(self, settings: "Settings", inputs: list[str], output: str) -> None:
        from selfcond.inputs.shards import find_shards
        from selfcond.pipeline import job
        from selfcond.report.runs import show_outcome

        flags = {name: value for name, value in asdict(self).items() if name not in self.loading}
        with watching() as progress:
            record = job.run(settings, find_shards(inputs), output, job.Options(**flags, progress=progress))
        show_outcome(record, output, results)


def job_command(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of JobFlags in place of the command's first argument."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(JobFlags).parameters

    def spliced(**given: Any) -> None:
        command(JobFlags(**{name: given.pop(name) for name in shared}), **given)

    vars(spliced)["__signature__"] = inspect.Signature([*own, *shared.values()])
    return update_wrapper(spliced, command, assigned=("__name__", "__doc__"))
