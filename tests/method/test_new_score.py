"""A score that selfcond has never heard of takes this file, and one line in the catalogue."""

import re
from dataclasses import dataclass

import pytest

from selfcond.bench.workload import Workload
from selfcond.method import catalogue
from selfcond.method.score import Captions, Measurement
from tests import samples


@dataclass(frozen=True)
class Echo:
    """How much easier a review is after its own last words."""

    name: str
    words: int

    captions = Captions("Blue marks what the echo helped.", "The model hears an echo.", {"Unaided": "base_logprobs"})

    def requests(self, case, answers):
        endings = (" ".join(case.words[-count:]) for count in range(1, self.words + 1))
        return [] if answers else [case.request(), *map(case.request, endings)]

    def reduce(self, case, answers):
        parts = answers[-1].logprobs.astype(float) - answers[0].logprobs
        return Measurement(parts.mean(), answers[0].logprobs, token_scores=parts)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(catalogue.FAMILIES, "echo", catalogue.Family(Echo, "words=6"))


@pytest.fixture
def score(cli, inline, tiny, tmp_path):
    table = samples.write(tmp_path / "input.parquet", samples.rows(1, 2))
    return lambda *options: cli("score", table, "-o", tmp_path / "run", "--model", tiny, "--dtype=float32", *options)


def test_it_is_scored_and_explained(score, cli, tmp_path):
    assert score("--hints=echo", "--hints=suffix").code == 0
    echo, suffix = samples.scores(tmp_path / "run")[:2]
    assert echo["method"] == "echo:words=6" and echo["score"] == pytest.approx(suffix["score"])  # 30% of 20 words

    explain = ["explain", tmp_path / "run", "0-0", "--method=echo"]
    assert re.search(rf"Unaided .*\nGain +{echo['score']:.3f}", cli(*explain).out)
    assert cli(*explain, "-o", tmp_path / "page.html").code == 0
    page = (tmp_path / "page.html").read_text()
    assert all(text in page for text in (Echo.captions.key, Echo.captions.formula, "--hints echo:words=6"))


def test_it_is_costed_by_its_requests(score):
    def hours(method):
        return float(re.search(r"GPU-hours\D*([\d.e-]+)", score(f"--hints={method}", "--dry-run").out)[1])

    assert 3 * hours("echo:words=1") < hours("echo:words=15") < 12 * hours("echo:words=1")
    assert [len(requests) for requests in Workload("echo", 50, reviews=2).requests(100)[0]] == [7, 7]
