import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lablda_core.addresses import check_output, default_name
from lablda_core.corpus.listing import walk
from lablda_core.errors import InputError
from lablda_core.settings.run import is_model_name
from lablda_core.workspace.layout import Workspace
from lablda_flows.sources import as_parameter, from_parameter


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (None, "sample"),
        ("posts/My tickets.csv.gz", "My-tickets"),
        ("20news-bydate.tar.gz", "20news-bydate"),
        ("posts/**/*.csv", "posts"),
        ("https://me:se/cret@example.org/dump.jsonl?token=x", "dump"),
        ("https://me:se/cret@example.org", "corpus"),
        ("http://[broken", "corpus"),
    ],
)
def test_a_model_is_named_after_its_source(source, name):
    assert default_name(source) == name


@given(st.text().filter(lambda text: "\0" not in text))
def test_any_source_gives_a_name_that_stays_in_the_workspace(source):
    assert is_model_name(default_name(source))


def test_secrets_go_by_the_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    addresses = [f"https://example.org/a.csv?token=secret{number}" for number in (1, 2)]

    parameters = list(map(as_parameter, addresses))

    assert not any("secret" in parameter for parameter in parameters)
    assert list(map(from_parameter, parameters)) == addresses
    assert as_parameter("https://example.org/a.csv") == "https://example.org/a.csv"


@pytest.mark.parametrize(
    ("source", "refused", "allowed"),
    [
        ("in.csv", "./in.csv", "out.csv"),
        ("posts", "posts/deep/out.csv", "posts-out.csv"),
        ("posts/*.csv", "posts/out.csv", "posts/out.parquet"),
        ("posts/**/*.csv", "posts/a/b/out.csv", "out.csv"),
    ],
)
def test_an_output_may_not_be_an_input(tmp_path, monkeypatch, source, refused, allowed):
    monkeypatch.chdir(tmp_path)
    check_output(Path(allowed), source)
    with pytest.raises(InputError, match="part of the input"):
        check_output(Path(refused), source)


def test_the_readers_skip_every_folder_of_a_workspace_and_no_other(tmp_path):
    workspace = Workspace(tmp_path)
    store = workspace.store("posts")
    with workspace.locked():
        store.create()
    theirs = [tmp_path / "data", tmp_path / "reports" / "2024"]
    for folder in [workspace.cache, workspace.prefect, store.models, store.reports, *theirs]:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "table.csv").touch()

    assert sorted(path.parent for path in walk(tmp_path)) == theirs
