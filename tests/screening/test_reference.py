"""What may not become a reference."""

import pandas as pd
import pytest

import selfcond
from selfcond import UsageError
from selfcond.screening.wording.built_in import built_in
from tests import conference
from tests.conference import labelled
from tests.screening.calibrations import calibrate

ARCHIVE = pd.DataFrame(conference.archive())


def human(papers):
    return labelled(papers).query("regime == 'H'").reset_index(drop=True)


@pytest.mark.parametrize("delegated", [1, 12])
def test_delegated_reviews_among_the_human_ones_are_refused(delegated, tmp_path):
    # The samples are milder than real delegated reviews, whose values lie about -1, so the plainest come first.
    texts = [conference.delegated(f"old {n}") for n in range(12)]
    texts.sort(key=lambda it: built_in().model.values([it])[0])
    rows = human(100)
    rows.loc[: delegated - 1, "review"] = texts[:delegated]
    with pytest.raises(UsageError, match=rf"as human: {delegated} of its 100 .* since 2023 .* leave out `reference`"):
        selfcond.audit(ARCHIVE, tmp_path / "out", reference=rows)
    with pytest.raises(UsageError, match="cannot be taken as human"):
        selfcond.calibrate(rows.assign(method="mine", score=0.0), output=tmp_path / "file")
    assert not list(tmp_path.iterdir())


def test_a_clean_reference_keeps_every_review():
    assert len(calibrate(human(100), learn=True).reviews["H"].paper) == 100


@pytest.mark.parametrize("corpus", ["outside/gem", "outside/peerj", "saha"])
def test_real_human_reviews_are_taken(shared, corpus):
    rows = pd.read_parquet(shared / f"{corpus}.parquet", columns=["review_id", "paper_id", "regime", "review"])
    assert len(calibrate(rows.query("regime == 'H'"), learn=True, fpr=0.01).reviews["H"].paper) > 300


def test_an_overlap_is_refused_under_any_ids_and_spacing(tmp_path):
    rows = human(30)
    rows.loc[0, "review"] = ARCHIVE.review[3].upper().replace(" ", "\n")
    with pytest.raises(UsageError, match="overlaps the reviews to be checked: 1 of them are in both, such as 'p01-1'"):
        selfcond.audit(ARCHIVE, tmp_path, reference=rows)
    with pytest.raises(UsageError, match="overlaps"):
        selfcond.audit(rows, tmp_path, reference=rows)


def test_papers_repeated_under_new_ids_count_once():
    rows = labelled(20)
    copies = [
        rows.assign(**{it: f"z{n}" + rows[it] for it in ("review_id", "paper_id", "derived_from")}) for n in range(7)
    ]
    for copy in copies:  # Each copy got generated reviews of its own.
        copy.loc[copy.regime == "FD", "review"] = list(map(conference.delegated, copy.paper_id[copy.regime == "FD"]))
    calibration = calibrate(pd.concat([rows, *copies]), learn=True)
    assert {regime: len(set(it.paper)) for regime, it in calibration.reviews.items()} == {"H": 20, "MP": 20, "FD": 20}
    assert (len(calibration.reviews["H"].paper), calibration.learned_from) == (20, 0)
