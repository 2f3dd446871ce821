"""The start-up trial must catch broken kernels, and keep the speed-ups that are sound."""

import pytest
import torch

from selfcond.proxy import kernel_trial, kernels, packing, speedups
from selfcond.proxy.engine import choose_engine
from selfcond.proxy.kernel_trial import Shape
from selfcond.proxy.literal import LiteralEngine
from selfcond.proxy.native import attention, head, layer
from selfcond.proxy.packing import Segments
from selfcond.proxy.shared import SharedPrefixEngine
from selfcond.proxy.speedups import PLAIN, Speedup, usual
from tests.models import tiny_model
from tests.proxy.exactness import assert_matches_whole_passes

LIGHT = Speedup.LIGHT_LAST_LAYER
GPU = pytest.mark.gpu


@pytest.fixture(autouse=True)
def unremembered(monkeypatch):
    """A process remembers how its kernels fared, and here they change from test to test."""
    monkeypatch.setattr(kernel_trial, "largest_errors", kernel_trial.largest_errors.__wrapped__)


def leak(monkeypatch):
    within = kernels.within
    monkeypatch.setattr(kernels, "within", lambda q, k, v, s, _: within(q, k, v, s, Segments.of([len(q)], {q.device})))


def shift(monkeypatch):
    pack = packing.pack
    monkeypatch.setattr(packing, "pack", lambda branches, riders, start, on: pack(branches, riders, start + 1, on))


# Each wraps the right kernel, by which the reviews attend to the paper.
BROKEN = {
    "half of the keys": lambda right, q, k, v, s: right(q, k[: len(k) // 2], v[: len(k) // 2], s),
    "the last 16 keys lost": lambda right, q, k, v, s: right(q, k[:-16], v[:-16], s),
    "nothing past 4,096": lambda right, q, k, v, s: right(q, k[:4096], v[:4096], s),
    "the wrong group": lambda right, q, k, v, s: right(q, k.flip(1), v.flip(1), s),
    "another scale": lambda right, q, k, v, s: right(q, k, v, 0.9 * s),
    "a sum in base 2": lambda right, *given: (lambda output, lse: (output, 1.4427 * lse))(*right(*given)),
    "one query of NaN": lambda right, q, k, v, s: right(torch.cat([q[:-1], q[-1:] * torch.nan]), k, v, s),
}


@pytest.mark.parametrize("fault", BROKEN)
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=GPU)])
def test_a_broken_kernel_is_told_from_bfloat16_rounding(monkeypatch, device, fault):
    right = kernels.across
    monkeypatch.setattr(kernels, "across", lambda *given: BROKEN[fault](right, *given))
    shape = Shape(2, 2, 16, torch.bfloat16, torch.device(device))
    assert "for the reviews" in kernel_trial.difference(shape, PLAIN)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_sound_kernels_pass(dtype):
    assert kernel_trial.difference(Shape(2, 2, 16, dtype, torch.device("cpu")), PLAIN) is None


@GPU
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("speedup", [PLAIN, Speedup.CUDNN, Speedup.FUSED], ids=speedups.spelled)
def test_the_kernels_pass_on_a_gpu_in_the_shape_of_llama_8b(dtype, speedup):
    assert kernel_trial.difference(Shape(32, 8, 128, dtype, torch.device("cuda", 0)), speedup) is None


def test_a_paper_that_sees_its_own_future_is_caught(monkeypatch):
    right = kernels.one_sequence
    monkeypatch.setattr(kernels, "one_sequence", lambda q, *rest, causal: right(q, *rest, causal and len(q) < 1000))
    warnings = []
    assert isinstance(choose_engine(tiny_model(), warnings.append), LiteralEngine)
    assert "wrong on random tensors" in warnings[0] and "for the paper" in warnings[0]


@pytest.mark.parametrize("fault", [leak, shift])
@pytest.mark.parametrize("family", ["llama", "qwen3", "mistral", "gemma", "gpt2"])
def test_a_planted_fault_fails_the_comparison_and_the_trial_of_the_whole_model(monkeypatch, fault, family):
    changes = {"mistral": {"sliding_window": None}, "gpt2": {"num_key_value_heads": ..., "head_dim": ...}}
    model = tiny_model(family, **changes.get(family, {}))
    monkeypatch.setattr(kernel_trial, "difference", lambda *_: None)
    fault(monkeypatch)
    with pytest.raises(AssertionError):
        assert_matches_whole_passes(SharedPrefixEngine(model))
    warnings = []
    assert isinstance(choose_engine(model, warnings.append), LiteralEngine)
    assert "differs from whole passes" in warnings[0]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=GPU)])
def test_the_trial_of_the_whole_model_tells_a_leak_from_bfloat16_rounding(monkeypatch, device):
    monkeypatch.setattr(kernel_trial, "difference", lambda *_: None)
    model = tiny_model().to(device, torch.bfloat16)
    assert isinstance(choose_engine(model, pytest.fail, speedups=PLAIN), SharedPrefixEngine)
    leak(monkeypatch)
    assert isinstance(choose_engine(model, print, speedups=PLAIN), LiteralEngine)


def test_a_kernel_that_is_missing_falls_back(monkeypatch):
    def missing(*_):
        raise RuntimeError("no kernel image is available")

    monkeypatch.setattr(kernels, "across", missing)
    warnings = []
    assert isinstance(choose_engine(tiny_model(), warnings.append), LiteralEngine)
    assert "no kernel image" in warnings[0]


def half_blind(query, key, value, scale, causal):
    seen = len(key) if causal else len(key) // 2
    return kernels.one_sequence(query, key[:seen], value[:seen], scale, causal)


@pytest.mark.parametrize(
    ("cudnn", "reason"),
    [(half_blind, "its attention is wrong"), (kernels.cudnn, "it failed here (NotImplementedError")],
)
def test_a_speedup_that_is_wrong_or_broken_is_left_out_and_the_rest_stay(monkeypatch, cudnn, reason):
    monkeypatch.setattr(kernels, "cudnn", cudnn)
    model, warnings = tiny_model(num_attention_heads=1, num_key_value_heads=1), []
    assert choose_engine(model, warnings.append, speedups=Speedup.CUDNN | LIGHT).speedups == LIGHT
    assert len(warnings) == 1 and f"cudnn is off, because {reason}" in warnings[0]


def test_with_no_compiler_our_kernels_are_left_out_and_only_a_user_who_named_them_is_told(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    for kernel in (attention, head, layer):
        monkeypatch.setattr(kernel, "library", kernel.library.__wrapped__)
    model, warnings = tiny_model(num_attention_heads=1, num_key_value_heads=1), []
    assert choose_engine(model, pytest.fail).speedups == usual("cpu", "bfloat16")
    assert choose_engine(model, warnings.append, speedups=speedups.NATIVE).speedups == PLAIN
    assert len(warnings) == 2 and all("It needs g++" in it for it in warnings)
