"""An audit with nothing but this year's reviews."""

import json
import re
import shlex
import subprocess
import sys

import duckdb
import pandas as pd
import pytest

import selfcond
from selfcond.screening.wording.built_in import built_in
from tests import conference
from tests.importers.files import as_csv
from tests.test_docs import blocks

ARCHIVE = pd.DataFrame(conference.archive()).drop(columns="paper")


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ARCHIVE.to_parquet("now.parquet")
    return tmp_path


def test_it_flags_the_delegated_reviews_and_says_what_judged_them(cli, here):
    done = cli("audit", "now.parquet", "-o", "out")
    queue = pd.read_parquet("out/screening.parquet")
    assert sorted(queue.review_id[queue.flagged]) == sorted(conference.DELEGATED)
    assert queue.set_index("review_id").reason.dropna().to_dict() == {"brief": "too_short", "blank": "empty_review"}
    assert set(queue.judged_by) == {built_in().version} and set(queue.raised_by.dropna()) == {"wording"}
    assert all((here / "out" / name).exists() for name in ("report.html", "screening.csv", "_SUCCESS"))
    for words in (
        "30 of 60 reviews are flagged",
        "About 0.6 would be flagged by chance",
        "other venues",
        "report.html",
    ):
        assert words in done.out


def test_it_needs_no_network_and_imports_neither_torch_nor_ray_nor_scikit_learn(here):
    program = """
import atexit, sys
from selfcond.cli import main

def refuse(event, _):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event

sys.addaudithook(refuse)
atexit.register(lambda: print({"torch", "ray", "sklearn", "transformers"} & set(sys.modules)))
main(["audit", "now.parquet", "-o", "out"])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("report.html\nset()\n")


def test_a_reviews_outcome_depends_on_no_other_review_and_on_no_order(here):
    whole, some = (
        selfcond.audit(it, out).set_index("review_id") for it, out in [(ARCHIVE, "a"), (ARCHIVE[:9:-1], "b")]
    )
    columns = ["wording", "p_value", "flagged"]
    pd.testing.assert_frame_equal(some[columns], whole.loc[some.index, columns])


def test_its_calibration_gives_the_same_list_again_through_screen(here):
    audited = selfcond.audit("now.parquet", "out", fpr=0.02)
    again = selfcond.screen("now.parquet", calibration="out/calibration.json", fpr=0.02)
    pd.testing.assert_frame_equal(again, audited)


def test_a_spreadsheet_with_one_column_is_enough_and_another_language_is_not_judged(cli, here):
    (here / "reviews.csv").write_text(as_csv(["Review"], [conference.delegated(0)], [conference.FOREIGN]))
    summary = json.loads(cli("audit", "reviews.csv", "-o", "out", "--json").out)
    assert (summary["flagged"], summary["not_judged"]) == (1, {"not_english": 1})


def test_when_nothing_can_be_judged_it_says_why_and_does_not_succeed(cli, here):
    (here / "reviews.csv").write_text(as_csv(["review"], ["Fine."], [conference.FOREIGN]))
    done = cli("audit", "reviews.csv", "-o", "out")
    assert (done.code, "1 too_short" in done.err, (here / "out/_SUCCESS").exists()) == (1, True, False)


def test_findings_are_reported_even_if_no_review_can_be_judged(cli, here):
    (here / "reviews.csv").write_text(as_csv(["review"], ["Fine."], ["Certainly! Here is a peer review of the paper."]))
    said = cli("audit", "reviews.csv", "-o", "out").out
    assert said.startswith("No review could be judged. Findings alone flag 0 of the 2.")
    assert "1 chatbot text" in said and "by chance" not in said


@pytest.mark.parametrize(
    "disguise",
    [
        lambda text: text.translate(str.maketrans("aeo", "аео")),
        lambda text: text.replace("e", "e\u200b"),
        lambda text: text.replace(".", ";") + " I look forward to the rebuttal",
    ],
    ids=["look-alikes", "zero width", "one sentence about the rebuttal"],
)
def test_a_disguise_does_not_work(disguise, here):
    delegated = ARCHIVE[ARCHIVE.review_id.isin(conference.DELEGATED)]
    assert selfcond.audit(delegated.assign(review=delegated.review.map(disguise)), "out").flagged.all()


@pytest.mark.parametrize("space", ["&nbsp;", "&#160;", "</p><p>", " <B></B>", "<br />"])
def test_markup_that_a_rich_text_form_left_changes_no_outcome(space, here):
    plain = ARCHIVE[2:20]
    marked = plain.assign(review=plain.review.str.replace(" ", space))
    assert selfcond.audit(marked, "marked").wording.tolist() == selfcond.audit(plain, "plain").wording.tolist()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--fpr=0.000001"], "The lowest rate"),
        (["--generator=m"], "needs a --reference"),
        (["--wording=now.parquet"], "not written by `selfcond train`"),
        (["--by=colour"], "no such column"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(cli, here, flags, cause):
    refused = cli("audit", "now.parquet", "-o", "out", *flags)
    assert (refused.code, cause in refused.err, (here / "out").exists()) == (2, True, False), refused.err


def test_anyone_can_train_a_wording_model_and_audit_with_it(cli, here):
    rows = conference.labelled(60)
    rows.to_parquet("mine.parquet")
    [lowest] = re.findall(r"--fpr of ([\d.]+)", cli("train", "mine.parquet", "-o", "model.json").out)
    assert cli("audit", "now.parquet", "-o", "strict", "--wording=model.json", f"--fpr={lowest}").code == 0
    rows[::-1].to_parquet("mine.parquet")
    version = selfcond.train("mine.parquet", output="again.json")["version"]
    assert (here / "model.json").read_bytes() == (here / "again.json").read_bytes()
    queue = selfcond.audit("now.parquet", "out", wording="model.json")
    assert set(queue.judged_by) == {version} != {built_in().version}
    assert {*queue.review_id[queue.flagged]} >= {*conference.DELEGATED}


def test_the_readmes_two_commands_and_the_chairs_query_run_as_they_stand(cli, here):
    header = ["paper", "title", "review", "Overall merit", "Comments for authors"]
    lines = ([n, "T", f"{n}A", n % 2, text] for n, text in enumerate(ARCHIVE.review[2:8]))
    (here / "reviews.csv").write_text(as_csv(header, *lines))
    commands = [it for it in blocks("../README.md", "sh")[0].splitlines() if it.startswith("selfcond")]
    assert [cli(*shlex.split(line, comments=True)[1:]).code for line in commands] == [0, 0]
    [query] = blocks("screening.md", "sql")
    assert duckdb.sql(query).fetchall() == [(0, 3, 1), (1, 3, 0)]
