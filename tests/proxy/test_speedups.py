"""A CPU stands in for the GPU: plain products for cuDNN, and torch.compile without its code generator."""

from unittest.mock import Mock, patch

import pytest
import torch

from selfcond.method.pieces import Context
from selfcond.method.requests import Request
from selfcond.proxy import buckets, fusing, kernels
from selfcond.proxy.shared import SharedPrefixEngine
from selfcond.proxy.speedups import NATIVE, Speedup
from tests.models import tiny_model
from tests.proxy.exactness import assert_matches_whole_passes, passes

ON_A_GPU = ~NATIVE


@pytest.fixture
def plans(monkeypatch):
    """The shapes that cuDNN was given."""
    shapes = set()

    def cudnn(query, key, value, scale, causal):
        shapes.add((len(query), len(key), causal))
        return kernels.plain(query, key, value, scale, causal)

    monkeypatch.setattr(kernels, "cudnn", cudnn)
    monkeypatch.setattr(buckets, "BUCKET", 32)
    return shapes


@pytest.fixture(scope="module")
def compiler():
    """Tracing takes seconds, so the tests share its graphs. `graph` counts their calls, and `compile` their number."""
    torch.compiler.reset()
    fusing._compiled_merge.cache_clear()
    spy = Mock()

    def backend(graph, _):
        def run(*inputs):
            spy.graph()
            return graph(*inputs)

        spy.compile()
        return run

    with patch.object(fusing, "BACKEND", backend):
        yield spy
    fusing._compiled_merge.cache_clear()


def score_lengths(engine, papers):
    for length in papers:
        context, target = Context(tuple(range(length))), tuple(range(length // 2))
        list(engine.score([Request(context, (1,) * bridge, target) for bridge in (2, 5, 9)]))


def test_new_lengths_and_deeper_layers_compile_nothing(plans, compiler):
    score_lengths(SharedPrefixEngine(tiny_model(), ON_A_GPU), [70, 99])
    compiled = compiler.compile.call_count
    score_lengths(SharedPrefixEngine(tiny_model(num_hidden_layers=12), ON_A_GPU), [41, 64, 77, 130, 201])
    assert 0 < compiled == compiler.compile.call_count


@pytest.mark.parametrize("speedups", [*Speedup, ON_A_GPU, ~Speedup.CUDNN], ids=str)
def test_each_matches_whole_passes(plans, compiler, speedups):
    engine = SharedPrefixEngine(tiny_model(), speedups)
    compiler.graph.reset_mock()
    for engine.budget in (100, 2048):
        assert_matches_whole_passes(engine)
    assert bool(plans) == (Speedup.CUDNN in speedups) and compiler.graph.called == (Speedup.FUSED in speedups)


def test_new_lengths_need_no_new_plans(plans):
    score_lengths(SharedPrefixEngine(tiny_model(), Speedup.CUDNN), range(64, 128, 3))
    assert plans == {(64, 64, True), (96, 96, True), (32, 64, False), (32, 96, False)}


def calls(module):
    seen = []
    module.register_forward_hook(lambda _, inputs, __: seen.append(inputs[0].shape[1]))
    return seen


def test_a_paperless_pass_rides_in_the_papers_pack():
    model = tiny_model()
    read, first = calls(model.get_input_embeddings()), passes()[0]
    list(SharedPrefixEngine(model, Speedup.JOINT_PACKS).score([first, first._replace(context=Context((1, 2)))]))
    assert read == [150, 2 * first.branch_tokens + 2]


def test_the_paper_skips_the_end_of_the_last_layer():
    model = tiny_model()
    read, first = calls(model.model.layers[-1].mlp), passes()[0]
    list(SharedPrefixEngine(model, Speedup.LIGHT_LAST_LAYER).score([first]))
    assert read == [first.branch_tokens]


def test_the_cudnn_call_fits_torchs_signature_and_shapes():
    query, key = (torch.empty(n, heads, 64, device="meta", dtype=torch.bfloat16) for n, heads in [(50, 8), (90, 2)])
    output, lse = kernels.cudnn(query, key, key, 0.1, causal=False)
    assert (output.shape, lse.shape) == ((50, 8, 64), (50, 8))


@pytest.mark.gpu
@pytest.mark.parametrize("speedups", [*ON_A_GPU, ON_A_GPU], ids=str)
def test_each_matches_whole_passes_on_a_gpu(monkeypatch, speedups):
    monkeypatch.setattr(buckets, "BUCKET", 64)
    model = tiny_model(head_dim=64, initializer_range=0.1).to("cuda", torch.bfloat16)
    assert_matches_whole_passes(SharedPrefixEngine(model, speedups), tolerance=0.2)
