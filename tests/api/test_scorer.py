import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
import transformers

import selfcond
from selfcond.method.pieces import INSTRUCTION
from selfcond.proxy import loading
from tests import samples
from tests.models import SMOL

SETTINGS = {"hints": ["beyond", "words:draws=2", "surprisal", "keywords"], "seed": 3, "dtype": "float32"}


@pytest.fixture(scope="module")
def scorer(tiny):
    return selfcond.Scorer(tiny, hints="prefix", dtype="float32", progress=False)


def test_it_gives_the_rows_of_the_job(head, tiny, tmp_path):
    (tmp_path / "paper.pdf").write_bytes(samples.pdf(samples.prose(0)))
    frame = pd.DataFrame(samples.rows(4)).astype({"paper": object}).assign(score=range(8), title="A title")
    frame.loc[:3, "paper"] = [samples.pdf(samples.prose(1)), tmp_path / "paper.pdf", "absent.pdf", b"%PDF torn"]
    frame.loc[4, "review"] = " "
    ours = selfcond.Scorer(tiny, **SETTINGS)(frame)
    counts = selfcond.score(frame, tmp_path / "run", model=tiny, address=head.address, **SETTINGS)
    assert counts == {"ok": 20, "paper_missing": 4, "pdf_corrupt": 4, "empty_review": 4}
    pd.testing.assert_frame_equal(ours, selfcond.read_scores(tmp_path / "run"), atol=1e-4)


def test_a_real_model_gives_the_scores_of_literal_passes():
    """Worked from the paper's equations, with transformers alone."""
    model = transformers.AutoModelForCausalLM.from_pretrained(SMOL, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMOL)
    frame = pd.DataFrame(samples.rows(1, 2))

    def logprobs(row, bridge):
        texts = f"{row.paper}\n\n{INSTRUCTION}", bridge, f" {row.review}"
        context, bridge, target = (tokenizer(text).input_ids for text in texts)
        ids = torch.tensor(context + bridge + target)
        with torch.inference_mode():
            return model(ids[None]).logits[0, :-1].log_softmax(-1).gather(1, ids[1:, None])[-len(target) :].numpy()

    expected = [
        np.mean(logprobs(row, f"\n\nReview hints: {' '.join(hint)}\n\nReview:") - logprobs(row, "\n\nReview:"))
        for row in frame.itertuples()
        for hint in (row.review.split()[:6], row.review.split()[-6:])
    ]
    found = selfcond.Scorer(SMOL, hints=["prefix", "suffix"], dtype="float32")(frame)
    assert list(found.score) == pytest.approx(expected, abs=1e-4)


def test_a_paper_is_text_bytes_or_a_path(scorer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.pdf").write_bytes(content := samples.pdf("We prove a bound."))
    Path("a.md").write_text("A text.")
    papers = [content, bytearray(content), "a.pdf", Path("a.pdf"), "A text.", Path("a.md"), Path("absent"), None]
    found = scorer(pd.DataFrame({"paper": papers, "review": "Too few seeds."}))
    assert list(found.status) == ["ok"] * 6 + ["paper_unsupported", "no_paper"]
    assert list(found.score[:6]) == pytest.approx([found.score[0]] * 4 + [found.score[4]] * 2, abs=1e-4)


def test_the_model_loads_once_and_the_table_is_left_alone(scorer, monkeypatch):
    monkeypatch.setattr(loading, "load_model", pytest.fail)
    frame = pd.DataFrame(samples.rows()).set_index("review_id")
    before, whole = frame.copy(), scorer(frame)
    assert frame.equals(before) and list(whole.review_id) == list(frame.index)
    assert list(scorer(pa.Table.from_pylist(samples.rows()[2:3])).score) == pytest.approx([whole.score[2]], abs=1e-4)


def test_a_table_with_no_good_row_still_gets_its_reasons(scorer):
    assert list(scorer(pd.DataFrame({"paper": ["P"], "review": [None]})).status) == ["empty_review"]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"paper": ["P"], "text": ["R"]}), "no column named review"),
        (pd.DataFrame({"paper": ["P", 3], "review": "R"}), "other than text, bytes and paths"),
        (pd.DataFrame(columns=["paper", "review"]), "no rows"),
        ("reviews.parquet", "pandas or Arrow table"),
    ],
)
def test_an_unusable_table_is_refused(scorer, frame, message):
    with pytest.raises(selfcond.UsageError, match=message):
        scorer(frame)


def test_it_imports_no_ray_writes_no_file_and_prints_only_its_bar(tiny, tmp_path):
    program = f"""
import sys, pandas, selfcond, transformers
frame = pandas.DataFrame({samples.rows(1)})
selfcond.Scorer({str(tiny)!r}, progress=False)(frame)
print("|", end="", file=sys.stderr)
selfcond.Scorer({str(tiny)!r})(frame)
assert "ray" not in sys.modules
assert transformers.logging.is_progress_bar_enabled() and transformers.logging.get_verbosity() == 30
"""
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stdout, list(tmp_path.iterdir())) == (0, "", []), result.stderr
    first, *bars = result.stderr.split("\n")
    assert first == "|" and {"reviews" in line for line in bars if line.strip()} == {True}
