"""A kernel is compiled at its first use, for this very processor and model. That takes under a second."""

import ctypes
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

from selfcond.proxy.speedups import COMPILER

_FLAGS = ("-std=gnu++17", "-O3", "-march=native", "-ffp-contract=fast", "-fopenmp", "-shared", "-fPIC")


@cache
def library(name: str, **constants: float) -> ctypes.CDLL:
    source, defined = Path(__file__).with_name(f"{name}.cpp"), [f"-D{it}={size}" for it, size in constants.items()]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"{name}.so")
        built = subprocess.run([COMPILER, *_FLAGS, *defined, source, "-o", file], capture_output=True)
        if built.returncode:
            raise OSError(built.stderr.decode(errors="replace"))
        return ctypes.CDLL(str(file))


def require_float32_on_cpu(*tensors: Tensor) -> None:
    if not all(it.is_cpu and it.dtype == torch.float32 for it in tensors):
        raise NotImplementedError("it takes only float32 on a CPU")


def address(tensor: Tensor | None) -> ctypes.c_void_p:
    return ctypes.c_void_p(None if tensor is None else tensor.data_ptr())
