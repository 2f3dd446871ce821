"""Our own feed-forward kernel is held against the model's code, and replaces only what it can compute."""

import pytest
import torch

from selfcond.proxy.native import feed_forward
from selfcond.proxy.shared import SharedPrefixEngine
from selfcond.proxy.speedups import Speedup
from tests.models import tiny_model
from tests.proxy.exactness import assert_matches_whole_passes


@pytest.fixture(scope="module")
def pair():
    """A network in float64, and the kernel that stands in for it."""
    exact, model = (tiny_model(hidden_size=64, intermediate_size=96).requires_grad_(False) for _ in range(2))
    return exact.model.layers[0].mlp.double(), feed_forward.forwards(model)[model.model.layers[0].mlp]


@pytest.mark.parametrize("size", [0, 0.01, 1, 300], ids=["zero", "small", "usual", "huge"])
def test_it_matches_at_every_length(pair, size):
    network, kernel = pair
    for length in (1, 2, 23, 24, 25, 47, 48, 49, 200):
        states = size * torch.randn(1, 64, length, generator=torch.Generator().manual_seed(length)).mT
        expected = network(states.double())
        assert (kernel(states) - expected).abs().max() <= 2e-6 * expected.abs().max()


def test_a_token_depends_on_no_other_and_on_no_thread_count(pair, monkeypatch):
    states = torch.randn(100, 64, generator=torch.Generator().manual_seed(0))
    states[7] = torch.nan
    together = pair[1](states)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    assert together[7].isnan().all() and torch.equal(together[30:], pair[1](states[30:]))


def test_another_number_format_is_refused(pair):
    with pytest.raises(NotImplementedError):
        pair[1](torch.zeros(5, 64, dtype=torch.bfloat16))


@pytest.mark.parametrize(
    ("family", "changes", "replaced"),
    [
        ("qwen3", {}, 2),
        ("llama", {"mlp_bias": True}, 0),
        ("llama", {"hidden_act": "gelu"}, 0),
        ("llama", {"intermediate_size": 40}, 0),
        ("phi3", {}, 0),
    ],
)
def test_a_network_of_another_kind_keeps_its_own_code(family, changes, replaced):
    model = tiny_model(family, **changes)
    assert len(feed_forward.forwards(model)) == replaced
    assert_matches_whole_passes(SharedPrefixEngine(model, Speedup.CPU_FEED_FORWARD))
