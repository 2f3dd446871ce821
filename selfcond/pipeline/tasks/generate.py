"""`selfcond generate`: from the user's settings to a task, and the task to finished reviews."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from selfcond.errors import UsageError
from selfcond.generation import prompts
from selfcond.generation.kinds import KINDS, Variant
from selfcond.generation.server import RoughTokenizer, ServedModel, Server
from selfcond.inputs.text import decode, tidy
from selfcond.method.pieces import Tokenizer
from selfcond.papers.parser import PARSER_VERSION
from selfcond.pipeline.job import Job, Options, PathLike
from selfcond.pipeline.placement import Placement, claim_device
from selfcond.pipeline.tasks.generating import GenerateTask, Model
from selfcond.pipeline.tasks.models import choose_dtype, placer
from selfcond.proxy.checkpoint import DEFAULT_MODEL, Checkpoint
from selfcond.proxy.tokenizer import portable
from selfcond.runs.schema import RunRecord
from selfcond.storage import Location

PAPER_TOKENS = 24_000
_THREADS_PER_ACTOR = 4  # A unit is one paper, which often has no more requests than this.
_MOST_ACTORS = 16


@dataclass(frozen=True)
class Settings:
    variants: Sequence[Variant]  # all of one kind
    model: str = DEFAULT_MODEL
    prompt: str | None = None  # a file, as is `guidelines`
    guidelines: str | None = None
    seed: int = 0
    max_new_tokens: int = 2048
    max_paper_tokens: int | None = None
    dtype: str = "auto"
    trust_remote_code: bool = False
    server: Server | None = None
    allow_remote_server: bool = False


@dataclass(frozen=True)
class _Backend:
    model: str
    tokenizer: Tokenizer
    load: Callable[[str], Model]
    place: Callable[[], Placement]
    window: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)


def run(inputs: PathLike | Iterable[PathLike], output: PathLike, wanted: Settings, options: Options) -> RunRecord:
    name = wanted.variants[0].kind
    kind = KINDS[name]
    template, guidelines = _text(wanted.prompt, f"{name}.jinja"), _text(wanted.guidelines, "guidelines.md")
    prompts.check(name, template)
    if wanted.guidelines and not kind.needs_paper:
        raise UsageError("--guidelines is for informed and delegated reviews.")
    if wanted.server:
        wanted.server.check(wanted.allow_remote_server)
    with Job(inputs, output, options, needs_paper=kind.needs_paper) as job:
        if name == "informed" and "bullets" not in job.survey.carried.schema.names:
            raise UsageError("The input has no bullets column. Run `selfcond generate bullets`, and pass its output.")
        backend = _served(wanted, wanted.server) if wanted.server else _local(job, wanted)
        limit = _paper_limit(wanted, backend.window)
        settings = {"kind": name, "seed": wanted.seed, "max_new_tokens": wanted.max_new_tokens, "prompt": template}
        if kind.needs_paper:
            settings |= {"guidelines": guidelines, "max_paper_tokens": limit, "parser": PARSER_VERSION}
        held = job.stored.methods if job.stored and job.stored.settings.get("kind") == name else []
        methods = list(dict.fromkeys([*held, *(variant.name for variant in wanted.variants)]))
        record = RunRecord(task="generate", model=backend.model, methods=methods, settings=settings | backend.settings)
        fields = ("regime", *kind.fields)
        task = GenerateTask(
            record, name, template, guidelines, wanted.seed, limit, backend.tokenizer, backend.load, fields=fields
        )
        return job.run(task, backend.place)


def _local(job: Job, wanted: Settings) -> _Backend:
    from selfcond.proxy import loading

    checkpoint = loading.find(wanted.model, wanted.trust_remote_code)
    tokenizer = loading.load_tokenizer(checkpoint)
    if not tokenizer.chat_template:
        raise UsageError(f"{wanted.model} has no chat template. Choose an instruction-tuned --model.")
    dtype = choose_dtype(job, wanted.dtype, [checkpoint])
    load = partial(_load, checkpoint, dtype, wanted.max_new_tokens)
    settings = {"backend": "transformers", "revision": checkpoint.revision, "dtype": dtype}
    return _Backend(
        checkpoint.name, portable(tokenizer), load, placer(job, [checkpoint], dtype), checkpoint.window, settings
    )


def _load(checkpoint: Checkpoint, dtype: str, max_new_tokens: int, device: str) -> Model:
    from selfcond.generation.local import LocalModel

    return LocalModel(checkpoint, dtype, claim_device(device, checkpoint.parameters), max_new_tokens)


def _served(wanted: Settings, server: Server) -> _Backend:
    actors = min(math.ceil(server.concurrency / _THREADS_PER_ACTOR), _MOST_ACTORS)
    return _Backend(
        wanted.model,
        RoughTokenizer(),
        load=lambda _: ServedModel(server, wanted.model, wanted.max_new_tokens, server.concurrency // actors),
        place=lambda: Placement("server", actors=actors, on_driver_node=True),
        settings={"backend": "server"},
    )


def _paper_limit(wanted: Settings, window: int | None) -> int:
    """By default, what the window leaves after the reply and 1,024 tokens of instructions and bullets."""
    if wanted.max_paper_tokens is not None:
        return wanted.max_paper_tokens
    return min(PAPER_TOKENS, max(window - wanted.max_new_tokens - 1024, 0)) if window else PAPER_TOKENS


def _text(path: str | None, built_in: str) -> str:
    if path is None:
        return prompts.built_in(built_in)
    file = Location.parse(path)
    try:
        return tidy(decode(file, file.read()))
    except OSError as error:
        raise UsageError(f"{file} cannot be read: {error}") from None
