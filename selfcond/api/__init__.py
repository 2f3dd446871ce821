"""The Python API. It prints nothing but a progress bar: notes go to the `selfcond` logger."""

import logging

from selfcond.api.analysis import evaluate, read_scores, screen
from selfcond.api.job import score
from selfcond.api.scorer import Scorer

__all__ = ["Scorer", "evaluate", "read_scores", "score", "screen"]

logging.getLogger("selfcond").addHandler(logging.NullHandler())
