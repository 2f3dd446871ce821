"""The tables that benchmarks/corpora.py builds, and the figures that benchmarks/accuracy.py prints."""

import runpy
import tarfile

import pandas as pd

from tests.rays import ROOT


def test_the_excerpts_give_the_rows_of_the_measured_tables(shared, tmp_path):
    with tarfile.open(shared / "corpora-excerpts.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    build = runpy.run_path(ROOT / "benchmarks" / "corpora.py")["main"]
    build(tmp_path / "ai-in-peer-review", tmp_path / "PeerPrism", tmp_path)
    for name in ("saha", "prism", "humanized"):
        built, measured = (pd.read_parquet(it / f"{name}.parquet").set_index("review_id") for it in (tmp_path, shared))
        measured = measured.loc[measured.paper_id.isin(built.paper_id), ["paper", "review", "regime", "generator"]]
        assert len(measured) and built.loc[measured.index, measured.columns].equals(measured)
