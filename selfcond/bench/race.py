"""Three ways to score take turns on the same tokens."""

import platform
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import numpy as np
import torch

from selfcond.bench import workload
from selfcond.bench.baselines import ReusedCache, WholePasses
from selfcond.bench.meter import matrix_rate, metered
from selfcond.bench.workload import Workload
from selfcond.method.pieces import Context
from selfcond.method.requests import Engine, Request
from selfcond.proxy.arithmetic import Arithmetic
from selfcond.proxy.engine import choose_engine
from selfcond.proxy.loading import choose_dtype, local_device

TOLERANCE = {"float32": 1e-4, "bfloat16": 2e-2, "float16": 5e-3}  # on a gain


@dataclass
class Contender:
    name: str
    engine: Engine
    timed_passes: int | None = None  # of each review; the rest are taken to be as slow
    seconds: float = 0
    peak_bytes: int = 0  # beyond the weights
    gains: list[list[float]] = field(default_factory=list)  # each pass's mean log-probability, less its review's first
    _context_bytes: int = 0

    def score(self, requests: Sequence[Request], device: torch.device) -> None:
        def tokens(some: Sequence[Request]) -> int:
            return sum(len(request.context.ids) + request.branch_tokens for request in some)

        timed = requests[: self.timed_passes]
        with metered(device) as reading:
            means = [float(logprobs.mean(dtype=np.float64)) for logprobs in self.engine.score(timed)]
        self.seconds += reading.seconds * tokens(requests) / tokens(timed)
        self.peak_bytes = max(self.peak_bytes, self._context_bytes + reading.peak)
        self._context_bytes = self._context_bytes if self.gains else reading.kept
        self.gains.append([mean - means[0] for mean in means])


@dataclass(frozen=True)
class Race:
    model: str
    dtype: str
    hardware: str
    workload: Workload
    passes: int  # for each review
    contenders: list[Contender]  # selfcond last
    useful_flops: float  # with the paper read once, and logits for the reviews alone
    matrix_flops: float  # a second

    @property
    def disagreement(self) -> float:
        """The largest difference from selfcond in any gain."""
        ours = np.array(self.contenders[-1].gains)
        others = [np.array(contender.gains) for contender in self.contenders[:-1]]
        return float(np.max([np.abs(gains - ours[:, : gains.shape[1]]).max() for gains in others]))

    @property
    def agrees(self) -> bool:
        return self.disagreement <= TOLERANCE[self.dtype]


def race(
    model_name: str | None,
    device: str,
    dtype: str,
    method: str,
    sizes: dict[str, int],
    whole_passes: int | None,
    say: Callable[[str], None],
) -> Race:
    device = local_device(device)
    dtype = choose_dtype(dtype, lambda: device)
    model_name = model_name or (workload.RANDOM_8B if device == "cuda" else workload.CPU_MODEL)
    work = Workload(method, **{"paper_tokens": 12_000 if device == "cuda" else 6000} | sizes)
    model = workload.load(model_name, dtype, device)
    reviews = work.requests(model.config.vocab_size)
    contenders = [
        Contender("whole passes", WholePasses(model), whole_passes),
        Contender("reused cache", ReusedCache(model)),
        Contender("selfcond", choose_engine(model, say)),
    ]
    warm_up = Context(reviews[0][0].context.ids[: None if device == "cuda" else 64])
    for contender in contenders:  # Kernels load and memory pools grow at first use.
        list(contender.engine.score([request._replace(context=warm_up) for request in reviews[0][:2]]))
        list(contender.engine.score([]))  # which drops that context
    rates = []
    for number, requests in enumerate(reviews, start=1):
        say(f"Review {number} of {len(reviews)}")
        rates.append(matrix_rate(model.device, model.dtype))
        for contender in contenders:
            contender.score(requests, model.device)
    useful = Arithmetic.of(model.config, model.num_parameters()).flops([(1, it) for some in reviews for it in some])
    return Race(model_name, dtype, _hardware(device), work, len(reviews[0]), contenders, useful, median(rates))


def _hardware(device: str) -> str:
    if device == "cuda":
        return torch.cuda.get_device_name()
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = named[1] if named else platform.machine()
    return f"{torch.get_num_threads()} threads of {processor} ({torch.backends.cpu.get_cpu_capability()})"
