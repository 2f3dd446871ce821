import pytest

from tests.samples import write


@pytest.fixture
def score(cli, inline, tiny, tmp_path):
    def run(rows, *options, output="run", code=0):
        table = write(tmp_path / "input.parquet", rows) if isinstance(rows, list) else rows
        inline.clear()
        result = cli("score", table, "-o", tmp_path / output, "--model", tiny, "--dtype=float32", *options)
        assert result.code == code, result.err
        return tmp_path / output if code == 0 else result.err

    return run
