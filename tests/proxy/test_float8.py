import numpy as np
import pytest
import torch

from selfcond.errors import JobError
from selfcond.proxy import float8, loading
from selfcond.proxy.engine import choose_engine
from selfcond.proxy.shared import SharedPrefixEngine
from tests.models import tiny_model
from tests.proxy.exactness import passes

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


@pytest.mark.parametrize("device", DEVICES)
def test_a_product_is_close_and_no_token_moves_another(device):
    torch.manual_seed(0)
    exact = torch.nn.Linear(64, 32, device=device, dtype=torch.bfloat16).requires_grad_(False)
    rounded, states = float8.Float8Linear(exact), torch.randn(1, 7, 64, device=device, dtype=torch.bfloat16)
    assert 0 < (rounded(states) - exact(states)).norm() / exact(states).norm() < 0.06
    crowded = torch.cat([states, 1e4 * states, 0 * states], dim=1)
    assert torch.equal(rounded(crowded)[:, :7], rounded(states)) and rounded(crowded).isfinite().all()


@pytest.mark.parametrize("device", DEVICES)
def test_the_fast_engine_serves_it_and_stays_near_bfloat16(device):
    model = tiny_model(initializer_range=0.1).to(device, torch.bfloat16)
    expected = np.concatenate(list(SharedPrefixEngine(model).score(passes())))
    float8.convert(model)
    engine = choose_engine(model, print)
    assert isinstance(engine, SharedPrefixEngine) and type(model.lm_head) is torch.nn.Linear
    assert 0 < np.abs(np.concatenate(list(engine.score(passes()))) - expected).mean() < 0.1


def test_it_is_used_only_when_asked_for_by_name(tiny):
    assert loading.choose_dtype("auto", lambda: "cuda") == "bfloat16"
    assert float8.is_in(loading.load_model(loading.find(tiny), "float8", "cpu"))


def test_a_model_that_it_cannot_take_is_refused():
    with pytest.raises(JobError, match="no layer"):
        float8.convert(tiny_model("gpt2", num_key_value_heads=..., head_dim=...))
