"""Holding an engine against whole passes."""

import numpy as np
import torch

from selfcond.method.pieces import Context
from selfcond.method.requests import Request
from selfcond.proxy.literal import LiteralEngine
from tests.models import VOCABULARY


def passes(seed=0):
    """A context longer than any window above, and branches from one token long to longer than a pack."""
    random = np.random.default_rng(seed)

    def ids(count):
        return tuple(random.integers(VOCABULARY, size=count).tolist())

    context = Context(ids(150))
    return [Request(context, ids(b), ids(t)) for b, t in [(3, 40), (1, 1), (25, 40), (2, 130), (17, 5), (3, 40)]]


def by_definition(model, branch):
    ids = torch.tensor([*branch.context.ids, *branch.bridge, *branch.target], device=model.device)
    with torch.inference_mode():
        logprobs = model(ids[None]).logits[0].float().log_softmax(-1)
    return np.array([logprobs[i - 1, ids[i]].item() for i in range(len(ids) - len(branch.target), len(ids))])


def assert_matches_whole_passes(engine, tolerance=1e-4):
    branches = passes()
    branches.insert(2, passes(seed=1)[0])  # on another context
    branches.insert(4, branches[0]._replace(context=Context(branches[0].context.ids[:9])))  # and with no paper
    found = list(engine.score(branches))
    literal = list(LiteralEngine(engine.model).score(branches))
    for branch, ours, reference in zip(branches, found, literal, strict=True):
        np.testing.assert_allclose(ours, reference, atol=tolerance, rtol=0)
        np.testing.assert_allclose(ours, by_definition(engine.model, branch), atol=tolerance, rtol=0)
