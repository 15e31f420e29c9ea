import polars as pl
import pytest


@pytest.fixture
def corpus():
    """A small corpus with the values that readers tend to spoil."""
    rows = [
        ("007", 'She said "olé", twice;\nthen left', ["1.10", "café life"], "train"),
        ("1.10", "Crème brûlée costs 5 € – “cheap”", ["007"], "train"),
        ("NA", "NA", ["NA", "null"], "test"),
        ("null", "", ["input/output"], "train"),
        ("5", "  kept\tas typed ", [], None),
    ]
    return pl.DataFrame(rows, ["id", "text", "labels", "split"], orient="row")


@pytest.fixture
def flat(corpus):
    """The same corpus, with each row's labels in one cell."""
    return corpus.with_columns(pl.col("labels").list.join("; "))


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file under the test's folder, and give its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
