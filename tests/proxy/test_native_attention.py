"""Our own attention kernel is held against plain products, at every edge of its tiles."""

import pytest
import torch

from selfcond.proxy import kernels
from selfcond.proxy.native import attention as native


def tensors(queries, keys, width=8):
    torch.manual_seed(0)
    return [torch.randn(heads, tokens, width).transpose(0, 1) for tokens, heads in [(queries, 6), (keys, 2), (keys, 2)]]


def assert_matches(query, key, value, scale, causal):
    expected = kernels.plain(query.double(), key.double(), value.double(), scale, causal)
    found = native.attend(query, key, value, scale, causal)
    torch.testing.assert_close(found, expected, atol=2e-5, rtol=1e-5, check_dtype=False)


@pytest.mark.parametrize("width", [8, 64])
def test_it_matches_at_every_length(width):
    for length in (1, 2, 3, 5, 7, 8, 9, 16, 17, 255, 256, 257, 600):
        assert_matches(*tensors(length, length, width), 0.3, causal=True)
        assert_matches(*tensors(length, 131, width), 0.3, causal=False)
        assert_matches(*tensors(7, length, width), 0.3, causal=False)


def test_logits_that_are_far_apart_do_not_overflow():
    query, key, value = tensors(200, 200)
    query[:, :, 0], key[170, :, 0], key[0, :, 0] = 4, 100, -100
    assert_matches(query, key, value, 1, causal=True)


def test_a_key_that_a_query_must_not_see_changes_nothing():
    query, key, value = tensors(41, 41)
    before = native.attend(query, key, value, 0.3, causal=True)[0]
    key[37:] *= 1000
    assert torch.equal(native.attend(query, key, value, 0.3, causal=True)[0][:37], before[:37])


def test_logits_that_are_all_far_below_zero_keep_their_differences():
    query, key, value = tensors(5, 7)
    query[:, :, 0], key[:, :, 0] = 4, -25
    assert_matches(query, key, value, 1, causal=False)


@pytest.mark.parametrize("spoiled", range(3), ids=["query", "key", "value"])
def test_what_is_not_a_number_stays_so(spoiled):
    given = tensors(30, 100)
    given[spoiled][9] = torch.nan
    assert native.attend(*given, 0.3, causal=False)[0][9].isnan().all()


def test_threads_change_nothing(monkeypatch):
    given, found = tensors(200, 200), []
    for threads in (1, 3):
        monkeypatch.setattr(torch, "get_num_threads", lambda threads=threads: threads)
        found.append(native.attend(*given, 0.3, causal=True)[0])
    assert torch.equal(*found)


def test_tensors_that_it_would_misread_are_refused():
    query, key, value = tensors(5, 9)
    for given, causal in [
        ((query.bfloat16(), key, value), False),
        ((query, key, value[:4]), False),
        ((query[..., ::2], key[..., ::2], value[..., ::2]), False),
        ((query, key, value), True),
    ]:
        with pytest.raises(NotImplementedError):
            native.attend(*given, 0.3, causal)
