"""Our own layer kernel is held against the model's code, and replaces only what it can compute."""

import copy

import pytest
import torch

from selfcond.proxy import float8, kernels
from selfcond.proxy.attention import shared_prefix
from selfcond.proxy.native import layer
from selfcond.proxy.shared import SharedPrefixEngine
from selfcond.proxy.speedups import Speedup
from tests.models import tiny_model
from tests.proxy.exactness import assert_matches_whole_passes


def trained_model(family="llama", **changes):
    """A new model's norms are all 1 and its biases 0, which would hide a kernel that ignored them."""
    model = tiny_model(family, **changes).requires_grad_(False)
    for parameter in model.parameters():
        if parameter.ndim == 1:
            parameter.uniform_(0.5, 1.5)
    return model


def causal(_, query, key, value, scale):
    return kernels.plain(query, key, value, scale, causal=True)[0]


def alone(_, query, key, value, scale):
    return query


def run(model, forward, states, attention=causal):
    rotation = model.model.rotary_emb(states, torch.arange(states.shape[1])[None])
    with shared_prefix(model):
        return forward(states, position_embeddings=rotation, attention=attention)


def kernel_of(model):
    return layer.forwards(model)[model.model.layers[0]]


@pytest.mark.parametrize("size", [0, 1e-4, 1, 300], ids=["zero", "small", "usual", "huge"])
def test_it_matches_at_every_length(size):
    model = trained_model("qwen3", hidden_size=64, intermediate_size=96, head_dim=12)
    exact = copy.deepcopy(model).double()
    for length in (1, 2, 23, 200, 24, 25, 47, 48, 49):
        states = size * torch.randn(1, 64, length).mT
        expected = run(exact, exact.model.layers[0], states.double())
        assert (run(model, kernel_of(model), states) - expected).abs().max() <= 1e-5 * expected.abs().max()


def test_a_token_depends_on_no_other_and_on_no_thread_count(monkeypatch):
    model, states = trained_model(), torch.randn(1, 100, 32)
    clean = run(model, kernel_of(model), states, alone)[0]
    states[0, 7] = torch.nan
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    found, others = run(model, kernel_of(model), states, alone)[0], torch.arange(100) != 7
    assert found[7].isnan().all() and torch.equal(found[others], clean[others])


def test_another_number_format_is_refused():
    model = tiny_model().bfloat16()
    with pytest.raises(NotImplementedError):
        run(model, kernel_of(model), torch.zeros(1, 5, 32))


def test_layers_in_float8_keep_their_own_code():
    float8.convert(model := tiny_model())
    assert not layer.forwards(model)


@pytest.mark.parametrize(
    ("family", "changes", "replaced"),
    [
        ("llama", {}, 2),
        ("mistral", {"sliding_window": None}, 2),
        ("qwen2", {}, 2),
        ("qwen3", {}, 2),
        ("llama", {"mlp_bias": True}, 0),
        ("llama", {"attention_bias": True}, 0),
        ("llama", {"hidden_act": "gelu"}, 0),
        ("llama", {"intermediate_size": 40}, 0),
        ("llama", {"head_dim": 6}, 0),
        ("phi3", {}, 0),
    ],
)
def test_a_layer_of_another_kind_keeps_its_own_code(family, changes, replaced):
    model = trained_model(family, **changes)
    assert len(layer.forwards(model)) == replaced
    assert_matches_whole_passes(SharedPrefixEngine(model, Speedup.CPU_LAYERS))
