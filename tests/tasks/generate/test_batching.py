"""Continuous batching must give the replies that padded batches give. The models are tiny, with random weights."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from benchmarks import generating
from selfcond.proxy.attention import SERVED
from selfcond.proxy.native import paged
from selfcond.tasks.generate.local import attention, continuous
from selfcond.tasks.generate.local.batching import choose_batcher, plain_decoding
from selfcond.tasks.generate.local.continuous import ContinuousBatcher
from selfcond.tasks.generate.local.padded import PaddedBatcher
from selfcond.tasks.generate.local.request import Request
from tests.models import save_tiny, tiny_model

ENDS = [3, 4, 5, 6, 7, 8]
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


@pytest.fixture(autouse=True)
def small_and_quick(monkeypatch):
    """Prompts are read in pieces, and requests wait for room or lose it. transformers' sweeps for garbage take long."""
    monkeypatch.setattr(continuous, "CACHE_TOKENS", {"cpu": 448, "cuda": 448})
    monkeypatch.setattr(continuous, "_STEP_TOKENS", {"cpu": 100, "cuda": 100})
    monkeypatch.setattr("gc.collect", lambda *_: 0)


@pytest.fixture(params=["usual", "torch"])
def kernel(request, monkeypatch):
    """A CPU usually decodes with our own kernel, and a GPU with torch's operators."""
    if request.param == "torch":
        monkeypatch.setattr(attention, "suits_our_kernels", lambda *_: False)


def model(family="llama", limit=50, **changes):
    made = tiny_model(family, **changes)
    made.generation_config = plain_decoding(ENDS, limit)
    return made


def requests(count):
    draws = random.Random(0)
    opening = draws.choices(range(256), k=40)  # which the cache keeps only once
    prompts = (opening[: 40 * (n % 2)] + draws.choices(range(256), k=draws.randint(1, 120)) for n in range(count))
    return [Request(prompt, [0, 0.7, 2][n % 3], seed=n) for n, prompt in enumerate(prompts)]


def ended(replies):
    return [reply[: next((at + 1 for at, it in enumerate(reply) if it in ENDS), None)] for reply in replies]


@pytest.mark.parametrize("device", DEVICES)
def test_a_reply_depends_neither_on_its_batch_nor_on_the_way_of_batching(device, kernel):
    made = model().to(device)
    padded = PaddedBatcher(made)
    expected = ended(padded(requests(12)))
    assert len({*map(len, expected)}) > 4 and max(map(len, expected)) == 50
    batcher, sizes = choose_batcher(made, pytest.fail), []
    made.register_forward_hook(lambda _, __, output: sizes.append(output.logits.shape[1]))
    for way in (batcher, padded):
        with ThreadPoolExecutor(12) as threads:
            assert ended(reply for [reply] in threads.map(way, ([it] for it in requests(12)))) == expected
        assert way is padded or (max(sizes) > 3 and way([]) == [] and way(requests(1)) == expected[:1])
        batcher.close()


@pytest.mark.parametrize("family", [*SERVED, "gemma2"])
def test_each_family_gets_the_replies_of_padded_batches(family):
    changes = {"sliding_window": None} if family == "mistral" else {}
    made, warnings = model(family, limit=4, **changes), []
    expected = ended(PaddedBatcher(made)(requests(2)))
    assert ended(choose_batcher(made, warnings.append)(requests(2))) == expected
    assert bool(warnings) == (family in ("gemma2", "gpt_neox")), warnings


def test_our_kernel_matches_torchs_operators_at_every_edge_of_a_page():
    torch.manual_seed(0)
    positions = torch.tensor([0, 1, 30, 31, 32, 33, 63, 64, 127])
    query, (keys, values) = 9 * torch.randn(9, 6, 20), torch.randn(2, 40, attention.PAGE, 2, 20)
    table = torch.randint(40, (9, 4))
    expected = attention._InGroups(positions, table, torch.float32)(query, keys, values, scale=0.3)
    torch.testing.assert_close(paged.attend(query, keys, values, table, positions, 0.3), expected)


def test_wrong_attention_is_noticed_at_the_start(monkeypatch, kernel):
    monkeypatch.setattr(paged, "attend", lambda query, *_, **__: query)
    monkeypatch.setattr(attention, "_alike", lambda positions, _: [(slice(0, len(positions)), 1)])  # one page each
    warnings = []
    assert isinstance(choose_batcher(model(), warnings.append), PaddedBatcher) and "differs" in warnings[0]


@pytest.mark.parametrize("kind", [ContinuousBatcher, PaddedBatcher])
def test_a_fault_reaches_its_caller_and_spoils_no_later_reply(kind):
    batcher = kind(model(limit=4))
    expected = batcher(requests(2))
    with pytest.raises((RuntimeError, IndexError), match="out of range"):
        batcher([Request([10**6])])
    assert batcher(requests(2)) == expected


def test_sampling_follows_the_temperature():
    logits = torch.tensor([0.0, 1.0, 3.0])
    for seed, row in enumerate(rows := logits.repeat(4000, 1)):
        Request([], 2.0, seed).perturb(row)
    assert np.bincount(rows.argmax(1)) / 4000 == pytest.approx((logits / 2).softmax(0).numpy(), abs=0.025)


def test_the_benchmark_times_both_kinds(tmp_path, monkeypatch):
    monkeypatch.setattr(generating, "_as_in_an_actor", lambda device: None)
    tiny, page = str(save_tiny(tmp_path / "tiny")), tmp_path / "page.md"
    generating.main(["polished", "delegated"], tiny, 3, 2, 5, 20, "float32", page)
    assert "| 3 polished |" in page.read_text() and "| 2 delegated |" in page.read_text()
