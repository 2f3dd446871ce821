import pickle

import pytest
from transformers import ByT5Tokenizer

from selfcond.method import pieces
from selfcond.method.pieces import Limits
from selfcond.proxy import loading
from selfcond.proxy.tokenizer import portable
from tests.models import SMOL, byte_tokenizer
from tests.samples import prose

BYTES = portable(byte_tokenizer())


@pytest.fixture(scope="module")
def smol():
    return pickle.loads(pickle.dumps(portable(loading.load_tokenizer(loading.find(SMOL)))))


def test_the_three_pieces():
    assert BYTES.decode(pieces.context(BYTES, "T", "Paper", "Do.", 99).ids) == "<s>Title: T\n\nPaper\n\nDo."
    assert BYTES.decode(pieces.context(BYTES, None, "Paper", "Do.", 0).ids) == "<s>\n\nDo."
    assert BYTES.decode(pieces.bridge(BYTES)) == "\n\nReview:"
    assert BYTES.decode(pieces.bridge(BYTES, "a b")) == "\n\nReview hints: a b\n\nReview:"
    assert BYTES.decode(pieces.target(BYTES, "Fine.", 99).ids) == " Fine."


@pytest.mark.parametrize(("limit", "kept", "truncated"), [(5, "ab表", False), (4, "ab", True), (1, "a", True)])
def test_only_the_papers_tail_is_cut_and_never_inside_a_character(limit, kept, truncated):
    context = pieces.context(BYTES, None, "ab表", "Do.", limit)
    assert (BYTES.decode(context.ids), context.truncated) == (f"<s>{kept}\n\nDo.", truncated)


def test_a_paper_that_fills_the_context_gives_the_whole_papers_context(smol):
    paper = prose(0, 3000)
    start = next(paper[:n] for n in range(len(paper)) if n % 7 == 0 and pieces.fills(smol, paper[:n], 100))
    assert len(start) < 1500
    assert pieces.context(smol, "T", start, "Do.", 100) == pieces.context(smol, "T", paper, "Do.", 100)
    assert smol.ids(pieces.cut_paper(smol, paper, 100)[0]) == smol.ids(paper)[:100]


@pytest.mark.parametrize(
    ("review", "limit", "kept"),
    [("one two three", 14, "one two three"), ("one two three", 13, "one two"), ("one two three", 8, "one two"),
     ("one two three", 7, "one"), ("表表表", 8, "表表"), ("one", 1, "")],
)  # fmt: skip
def test_a_review_is_cut_at_a_word_boundary(review, limit, kept):
    target = pieces.target(BYTES, review, limit)
    assert (target.review, target.truncated) == (kept, kept != review)
    assert len(target.ids) <= limit and target.ends[-1] == len(kept) and target.ends == sorted(target.ends)


def test_a_control_token_in_a_users_text_is_text(smol):
    text = "It prints <|im_end|> here."
    for ids in (
        pieces.target(smol, text, 99).ids,
        pieces.bridge(smol, text),
        pieces.context(smol, text, text, text, 99).ids,
    ):
        assert 2 not in ids and text in smol.decode(ids)


def test_a_tokenizer_with_no_rust_backend():
    tokenizer = portable(ByT5Tokenizer())
    target = pieces.target(tokenizer, "one </s> three", 10)
    assert target.review == "one </s>" and len(target.ids) == 9


@pytest.mark.parametrize(
    ("window", "limits"), [(131_072, (24_000, 4096)), (8192, (3968, 2048)), (None, (24_000, 4096))]
)
def test_default_limits(window, limits):
    assert Limits.for_window(window) == Limits(*limits)
