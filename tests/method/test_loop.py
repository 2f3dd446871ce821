import numpy as np
import pytest

from selfcond.errors import RowError
from selfcond.method import pieces
from selfcond.method.catalogue import parse
from selfcond.method.loop import Question, ask, measure, rehearse
from selfcond.method.score import Case
from selfcond.proxy.tokenizer import portable
from tests.models import byte_tokenizer
from tests.samples import prose

BYTES = portable(byte_tokenizer())


class Recording:
    """An engine that keeps each call's requests."""

    def __init__(self, logprob=lambda request: -1):
        self.calls, self.logprob = [], logprob

    def score(self, requests):
        self.calls.append(requests)
        return (np.full(len(request.target), self.logprob(request), np.float32) for request in requests)


def question(method, review=0, window=None):
    contexts = (pieces.context(BYTES, None, paper, "Do.", 99) for paper in ("A paper.", ""))
    case = Case(*contexts, pieces.target(BYTES, prose(review), 999), BYTES, window=window)
    return Question(parse(method), case, ask(parse(method), case))


def test_equal_requests_run_once_and_a_later_round_follows_the_first():
    engine = Recording()
    measure(engine, [question(method) for method in ("words:draws=3", "beyond", "surprisal", "words:draws=3")])
    first, second = engine.calls
    assert len(first) == len(set(first)) == 1 + 3 + 1 and len(second) == 1 and second[0].hint


@pytest.mark.parametrize("method", ["words", "surprisal", "beyond"])
def test_a_rehearsal_asks_for_what_a_real_run_does(method):
    engine, asked = Recording(), question(method)
    measure(engine, [asked])
    assert rehearse(asked.score, asked.case) == [request for call in engine.calls for request in call]


@pytest.mark.parametrize("bad", [np.nan, -np.inf])
@pytest.mark.parametrize("context", ["context", "paperless"])
def test_a_cap_hides_no_overflow_and_other_reviews_are_spared(bad, context):
    broken = question("beyond")
    [request] = [it for it in broken.requests if it.context == getattr(broken.case, context)]
    failure, other = measure(Recording(lambda it: bad if it == request else -1), [broken, question("beyond", 1)])
    assert failure.status == "not_finite" and other.score == pytest.approx(1)


def test_a_pass_over_the_window_is_refused_in_any_round():
    window = len(question("surprisal").case.context.ids) + question("surprisal").requests[0].branch_tokens + 1
    [failure] = measure(Recording(), [question("surprisal", window=window)])
    assert failure.status == "too_long"
    with pytest.raises(RowError, match="over the model's window"):
        question("prefix", window=window)
