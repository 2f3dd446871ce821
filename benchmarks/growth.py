"""The engine's time and memory as draws and reviews grow: python benchmarks/growth.py"""

from selfcond.bench import workload
from selfcond.bench.meter import metered
from selfcond.bench.workload import Workload
from selfcond.proxy.shared import SharedPrefixEngine

SIZES = [(2, 9), (2, 29), (6, 9)]  # reviews, draws


def main() -> None:
    model = workload.load(workload.CPU_MODEL, "float32", "cpu")
    engine = SharedPrefixEngine(model)
    for reviews, draws in SIZES:
        [passes] = Workload(f"words:draws={draws}", 256, 100, reviews).requests(model.config.vocab_size)
        list(engine.score(passes[0][:1]))  # which reads the paper
        with metered(model.device) as reading:
            scored = list(engine.score([request for review in passes for request in review]))
        print(f"{reviews} × (1 + {draws}) = {len(scored)} passes: {reading.seconds:.1f} s, {reading.peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
