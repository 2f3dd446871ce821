"""`selfcond train` makes a wording model and its thresholds from labelled tables."""

import re

import numpy as np
import pandas as pd
import pytest

import selfcond
from selfcond import UsageError
from selfcond.screening.wording import fitting, ridge, words
from selfcond.screening.wording.examples import family
from selfcond.screening.wording.topics import learn_vocabulary
from selfcond.screening.wording.trained import Trained
from selfcond.screening.wording.training import train
from selfcond.screening.wording.vocabulary import TOPIC
from tests.conference import labelled

ROWS = labelled(100)
ROWS.loc[ROWS.regime == "FD", "generator"] = ["gpt-4o", "claude-haiku"] * 50


@pytest.fixture(scope="module")
def trained():
    return train({"venue": ROWS})


def test_it_learns_what_holds_for_other_papers_and_families(trained):
    new = labelled(30, "new")
    flagged = trained.model.values(list(new.review)) < trained.threshold(0.01)
    assert flagged[new.regime == "FD"].all() and flagged[new.regime != "FD"].mean() < 0.05
    assert trained.caught_unseen == 1


def test_the_command_gives_the_same_model_from_shuffled_and_repeated_rows_and_it_holds_no_text(trained, tmp_path):
    again = pd.concat([ROWS, ROWS[:9].assign(review_id=list("abcdefghi"))]).sample(frac=1, random_state=0)
    again.to_parquet(tmp_path / "venue.parquet")
    selfcond.train(tmp_path / "venue.parquet", output=tmp_path / "model.json")
    written = (tmp_path / "model.json").read_text()
    assert Trained.model_validate_json(written) == trained
    assert not [it for it in set(re.findall(r"[a-z]{9,}", " ".join(ROWS.review))) if it in written]


def test_a_corpus_of_delegated_reviews_alone_teaches_them_and_its_offset_takes_up_some_of_its_form(monkeypatch):
    remark = " Kindly note that our panel reached this view jointly, as usual."
    more = labelled(100, "more").query("regime == 'FD'")
    tables = {"venue": ROWS.query("regime != 'FD'"), "more": more.assign(review=more.review + remark)}
    honest, delegated = (labelled(20, "new").query(f"regime == '{it}'").review for it in ("H", "FD"))

    def pull(model):
        return np.mean(model.values(list(honest)) - model.values(list(honest + remark)))

    trained = train(tables)
    assert (trained.model.values(list(delegated + remark)) < trained.threshold(0.01)).all()
    monkeypatch.setattr(fitting, "_OFFSET_FREEDOM", 0)
    assert pull(trained.model) < pull(train(tables).model)


def test_no_permitted_review_from_2023_on_sets_a_threshold():
    late = labelled(20, "late").assign(venue="ICLR 2023")
    permitted = train({"venue": ROWS, "late": late}).permitted
    assert list(permitted) == ["venue H", "venue MP"]
    assert all(len(it.values) <= 100 for it in permitted.values())


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (ROWS.drop(columns="regime"), "no column named regime"),
        (ROWS.replace("MP", "polished"), "a regime that is not"),
        (ROWS.query("regime != 'FD'"), "FD reviews of at least 20 papers"),
        (ROWS.assign(year=2024), "from before 2023"),
    ],
)
def test_tables_that_cannot_train_a_model_are_refused(rows, cause):
    with pytest.raises(UsageError, match=cause):
        train({"venue": rows})


def test_words_that_name_a_subject_or_are_rare_are_left_out_of_the_vocabulary():
    rows = [
        {"paper_id": paper, "review": f"{'graphs' * (paper % 2)} {['clearly', 'clearer'][n]} {'Smith' * (paper < 2)}"}
        for paper in range(30)
        for n in range(2)
    ]
    vocabulary = learn_vocabulary(pd.DataFrame(rows).assign(corpus="venue"))
    graphs, smith, clearly, clearer = vocabulary.stems_of(words.split(["graphs Smith clearly clearer"]).code)
    assert graphs == smith == TOPIC != clearly == clearer


def test_each_model_is_the_ridge_regression_of_its_own_rows():
    random = np.random.default_rng(0)
    has, targets, freedom = random.random((20, 30)) < 0.3, random.normal(size=20), random.random((30, 2)) + 0.1
    divisors, importance = random.random((20, 2)) + 1, random.integers(3, size=(20, 2))
    weights = ridge.solve(list(map(np.flatnonzero, has)), divisors, targets, importance, freedom, rounds=100)
    for found, divisor, matters, free in zip(weights.T, divisors.T, importance.T, freedom.T, strict=True):
        rows = has / divisor[:, None]
        exact = np.linalg.solve((rows.T * matters) @ rows + np.diag(1 / free), rows.T @ (matters * targets))
        np.testing.assert_allclose(found, exact, atol=1e-4)


def test_generators_are_grouped_into_families():
    names = ["o4-mini", "ChatGPT", "google/gemma-3-27b", "meta-llama/Llama-3.1-8B", "Mistral-7B"]
    assert list(map(family, names)) == ["gpt", "gpt", "gemini", "llama", "mistral"]
