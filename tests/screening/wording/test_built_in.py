"""The built-in wording model judges a review by its words alone."""

import re
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError

from selfcond import UsageError
from selfcond.screening.wording import words
from selfcond.screening.wording.built_in import built_in
from selfcond.screening.wording.model import Wording
from selfcond.screening.wording.packing import pack
from tests import conference

HUMAN, DELEGATED = conference.human(0), conference.delegated(0)
ODD = ["", "12 + 3", "zzyzx", "the", "zzyzx qwrt", "\ud800 a b", conference.FOREIGN, conference.HOSTILE]


def value(text):
    return built_in().model.values([text])[0]


def test_a_value_does_not_depend_on_the_other_reviews(monkeypatch):
    texts = [*ODD, HUMAN, *ODD, DELEGATED, ""]
    alone = list(map(value, texts))
    assert list(built_in().model.values(texts)) == alone
    monkeypatch.setattr(words, "_BATCH", 20)
    assert list(built_in().model.values(texts)) == alone


@pytest.mark.parametrize("text", [HUMAN, DELEGATED, DELEGATED.replace("e", "\u0435\u200b"), *ODD[2:]])
def test_the_parts_of_the_words_add_up_to_the_value(text):
    spans = built_in().model.spans(text)
    assert sum(part for _, _, part in spans) == pytest.approx(value(text))
    assert all(text[start].isalpha() and " " not in text[start:end] for start, end, _ in spans)


def test_markdown_punctuation_numbers_and_case_change_nothing():
    marked = re.sub(r"\. (\w+)", r";\n\n2. **\1**", DELEGATED).replace(",", " —").upper()
    assert value(marked) == value(DELEGATED)


def test_the_subject_changes_nothing():
    assert value(f"{HUMAN} It is about LLM agents.") == value(f"{HUMAN} It is about protein kernels.")


def test_a_review_form_moves_the_value_little():
    def in_form(text):
        return f"Summary of the paper\n{text}\nQuestions\nNone\nRating: 5: marginally below the acceptance threshold"

    for write in (conference.human, conference.delegated):
        assert abs(np.mean([value(in_form(write(n))) - value(write(n)) for n in range(20)])) < 0.1


@pytest.mark.parametrize("fpr", [0.001, 0.005, 0.01, 0.05, 0.5])
def test_the_threshold_agrees_with_the_p_values_and_keeps_the_rate_in_every_corpus(fpr):
    trained = built_in()
    threshold = trained.threshold(fpr)
    below, at = trained.p_values([100, 100], [threshold - 1e-9, threshold])
    assert below <= fpr < at
    assert all(np.mean(np.less(it.values, threshold)) <= fpr for it in trained.permitted.values())


def test_a_rate_that_the_data_cannot_support_is_refused():
    with pytest.raises(UsageError, match="The lowest rate that it supports"):
        built_in().threshold(0.0001)
    assert built_in().threshold(built_in().lowest_fpr_to_type) < 0


@pytest.mark.parametrize("damage", [{"weights": "AAAA"}, {"sizes": pack(np.ones(3))}, {"features": pack(-np.ones(3))}])
def test_a_damaged_model_is_refused(damage):
    with pytest.raises(ValidationError):
        Wording.model_validate(built_in().model.model_dump() | damage)


def test_a_reference_whose_generator_is_already_caught_changes_nothing():
    rows = conference.labelled(20)
    model = built_in().model
    assert model.adapted(rows[(rows.regime != "FD") | (model.values(list(rows.review)) < -0.8)]) == model


def test_the_card_describes_the_shipped_model():
    card, trained = (Path(__file__).parents[3] / "docs/model-card.md").read_text(), built_in()
    assert trained.version in card
    assert all(name in card for it in trained.corpora for name in [it.name, *it.generators, *it.polishers])
