"""A speed-up may replace the code of some of a model's modules, for as long as the fast engine runs them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from torch.nn import Module


@contextmanager
def replaced(forwards: Mapping[Module, Callable]) -> Iterator[None]:
    """Outside, the model runs its own code, as the literal engine needs."""
    usual = {module: module.forward for module in forwards}
    _install(forwards)
    try:
        yield
    finally:
        _install(usual)


def _install(forwards: Mapping[Module, Callable]) -> None:
    for module, forward in forwards.items():
        vars(module)["forward"] = forward
