import numpy as np
import pytest

from selfcond.errors import JobError
from selfcond.method import pieces
from selfcond.method.requests import Request
from selfcond.proxy import loading
from selfcond.proxy.engine import choose_engine
from selfcond.proxy.literal import LiteralEngine
from selfcond.proxy.shared import SharedPrefixEngine
from selfcond.proxy.tokenizer import portable
from tests.models import SMOL, save_tiny
from tests.samples import prose


def test_the_fast_engine_matches_whole_passes_token_by_token():
    checkpoint = loading.find(SMOL)
    tokenizer, model = portable(loading.load_tokenizer(checkpoint)), loading.load_model(checkpoint, "float32", "cpu")
    engine = choose_engine(model, warn=pytest.fail)
    assert isinstance(engine, SharedPrefixEngine) and len(checkpoint.revision) == 40
    context = pieces.context(tokenizer, "A title", prose(0, 150), pieces.INSTRUCTION, 999)
    target = pieces.target(tokenizer, "The bound in Table 2 is loose, and one seed cannot show a gain.", 99).ids
    requests = [
        Request(context, pieces.bridge(tokenizer, hint), target) for hint in (None, "bound loose, seed", "Table gain.")
    ]
    found = list(engine.score(requests))
    np.testing.assert_allclose(found, list(LiteralEngine(model).score(requests)), atol=1e-4)


def test_a_soft_capped_model_keeps_its_cap(tmp_path):
    checkpoint = loading.find(save_tiny(tmp_path, "gemma2"))
    assert loading.load_model(checkpoint, "float32", "cpu").config._attn_implementation == "eager"


def test_a_checkpoint_that_lacks_weights_is_refused(tmp_path):
    from transformers import AutoModel

    with pytest.raises(JobError, match="no weights for lm_head"):
        loading.load_model(loading.find(save_tiny(tmp_path, kind=AutoModel)), "float32", "cpu")


@pytest.mark.parametrize(("cards", "fits"), [(1, False), (2, True)])
def test_a_large_model_spans_cards_or_says_what_to_pass(monkeypatch, cards, fits):
    monkeypatch.setattr("torch.cuda.device_count", lambda: cards)
    monkeypatch.setattr("torch.cuda.mem_get_info", lambda _: (84 * 10**9, 85 * 10**9))
    if fits:
        assert loading._placement(141 * 10**9, "70B")["device_map"] == "balanced"
    else:
        with pytest.raises(JobError, match="--gpus-per-model"):
            loading._placement(141 * 10**9, "70B")
