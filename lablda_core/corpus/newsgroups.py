"""The 20 Newsgroups corpus, and scikit-learn's rules for cutting headers, footers and quotes."""

import warnings
from collections.abc import Sequence
from http.client import HTTPException
from pathlib import Path

import polars as pl

from lablda_core.errors import InputError
from lablda_core.settings.source import PostPart

NAME = "20newsgroups"
USUALLY_REMOVED: tuple[PostPart, ...] = ("footers", "quotes")


def fetch_newsgroups(target: Path) -> None:
    """Write the raw posts to a Parquet file. scikit-learn downloads them once and keeps them."""
    from sklearn.datasets import fetch_20newsgroups

    rows = []
    for split in ("train", "test"):
        try:
            with warnings.catch_warnings(action="ignore"):  # it warns of each retry
                posts = fetch_20newsgroups(subset=split, shuffle=False, n_retries=2)
        except (OSError, HTTPException):
            raise InputError(
                "Cannot download 20 Newsgroups. Connect to the internet, or copy 20news-bydate.tar.gz here "
                "and run: lablda run 20news-bydate.tar.gz --remove footers,quotes"
            ) from None
        for text, group, file in zip(posts.data, posts.target, posts.filenames, strict=True):
            label = posts.target_names[group]
            rows.append((f"{split}/{label}/{Path(file).name}", text, [label], split))
    frame = pl.DataFrame(rows, ["id", "text", "labels", "split"], orient="row")
    frame.sort("split", "id", descending=[True, False]).write_parquet(target)


def remove_parts(texts: pl.Series, unwanted: Sequence[PostPart]) -> pl.Series:
    """Cut headers, footers and quotes, in the order that scikit-learn does."""
    from sklearn.datasets import _twenty_newsgroups as rules

    posts = texts.to_list()
    for part, cut in (
        ("headers", rules.strip_newsgroup_header),
        ("footers", rules.strip_newsgroup_footer),
        ("quotes", rules.strip_newsgroup_quoting),
    ):
        if part in unwanted:
            posts = list(map(cut, posts))
    return pl.Series(texts.name, posts, pl.String)
