"""What a call shows while it runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm


@contextmanager
def progress_bar(shown: bool) -> Iterator[Callable[[int, int], None]]:
    """Yields the callback that moves it. Plain text, since a notebook may lack widgets."""
    with tqdm(unit=" reviews", disable=not shown, leave=False) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance
