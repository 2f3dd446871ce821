"""A speed-up is an optional step of the fast engine. Each is exact, and the plain engine uses none."""

import platform
import shutil
from collections.abc import Iterable
from enum import Flag, auto

from selfcond.errors import UsageError


class Speedup(Flag):
    FUSED = auto()  # torch.compile joins the norms, the rotary embedding, the activation and the attention's merge
    CUDNN = auto()  # cuDNN attends to the context, on bucketed shapes
    CPU_ATTENTION = auto()  # our own kernel attends, in float32
    CPU_LAYERS = auto()  # our own kernels run the rest of each layer, and the head, in float32
    JOINT_PACKS = auto()  # passes on a very short context join the paper's packs, context and all
    LIGHT_LAST_LAYER = auto()  # of a context, which predicts nothing: it stops at the keys and values


COMPILER = "g++"
PLAIN = Speedup(0)
NATIVE = Speedup.CPU_ATTENTION | Speedup.CPU_LAYERS
BY_NAME = {name.lower().replace("_", "-"): speedup for name, speedup in Speedup.__members__.items()}


def usual(device: str, dtype: str) -> Speedup:
    """Choose the speed-ups for a kind of hardware. No clock has a say, so every actor of a run takes the same."""
    chosen = Speedup.JOINT_PACKS | Speedup.LIGHT_LAST_LAYER
    if device == "cuda":
        return chosen | Speedup.FUSED | (PLAIN if dtype == "float32" else Speedup.CUDNN)
    return chosen | NATIVE if suits_our_kernels(device, dtype) else chosen


def suits_our_kernels(device: str, dtype: str) -> bool:
    machine = platform.system(), platform.machine(), device, dtype
    return machine == ("Linux", "x86_64", "cpu", "float32") and shutil.which(COMPILER) is not None


def parse(lists: Iterable[str]) -> Speedup:
    """Read names with commas between them, or `none`."""
    given = {name.strip() for names in lists for name in names.split(",")}
    if given != {"none"} and not given <= BY_NAME.keys():
        raise UsageError(f"--speedups takes none, or any of these with commas between them: {', '.join(BY_NAME)}.")
    return Speedup(sum(speedup.value for name, speedup in BY_NAME.items() if name in given))


def spelled(speedups: Speedup) -> str:
    """Write them as `--speedups` takes them."""
    return ",".join(name for name, speedup in BY_NAME.items() if speedup in speedups) or "none"
