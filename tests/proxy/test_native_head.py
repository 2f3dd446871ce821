"""Our own kernel for a model's head is held against a plain log-softmax."""

import pytest
import torch

from selfcond.proxy.native import head


def tensors(tokens, vocabulary):
    torch.manual_seed(0)
    return torch.randn(32, tokens).T, torch.randn(vocabulary, 32), torch.randint(vocabulary, [tokens])


@pytest.mark.parametrize("vocabulary", [5, 128, 129, 1000])
@pytest.mark.parametrize("size", [0, 1, 100], ids=["zero", "usual", "huge"])
def test_it_matches_at_every_length(vocabulary, size):
    for tokens in (1, 23, 24, 25, 49):
        states, weight, ids = tensors(tokens, vocabulary)
        logits = size * states.double() @ weight.double().T
        expected = logits.log_softmax(1)[range(tokens), ids]
        found = head.log_probabilities(size * states, weight, ids)
        assert (found - expected).abs().max() <= 1e-6 * (1 + logits.abs().max())


def test_no_token_is_more_than_certain():
    states, weight, _ = tensors(200, 256)
    assert head.log_probabilities(100 * states, weight, (states @ weight.T).argmax(1)).max() == 0


def test_what_is_not_a_number_stays_so_and_spoils_no_other_token():
    states, weight, ids = tensors(30, 256)
    states[9, 3] = torch.nan
    assert head.log_probabilities(states, weight, ids).isnan().nonzero().tolist() == [[9]]
    weight[ids.min() - 1] = torch.nan
    assert head.log_probabilities(states, weight, ids).isnan().all()


def test_another_number_format_is_refused():
    states, weight, ids = tensors(3, 128)
    with pytest.raises(NotImplementedError):
        head.log_probabilities(states, weight.bfloat16(), ids)
