import shutil

import pytest

from lablda_core.settings import SplitSettings
from lablda_tasks import keys

PREPARING = ["ingest", "split", "tokenise", "vocabulary", "labels"]
CODE = {name: f"stages.prepare.{name}" for name in PREPARING} | {"train": "stages.train", "report": "report"}


def digests(core=keys.CORE):
    return {stage: keys.code_digest(code, core) for stage, code in CODE.items()}


@pytest.fixture
def core(tmp_path):
    return shutil.copytree(keys.CORE, tmp_path / "lablda_core", ignore=shutil.ignore_patterns("__pycache__"))


def changed(core):
    return {stage for stage, digest in digests(core).items() if digest != digests()[stage]}


def test_keys_do_not_depend_on_where_the_package_is(core):
    assert changed(core) == set()


@pytest.mark.parametrize(
    ("file", "changes", "spares"),
    [
        ("model/sampler.py", {"train"}, set(PREPARING)),
        ("labels/merging.py", {"labels"}, {"ingest", "split", "tokenise", "vocabulary"}),
        ("text/stop_words.toml", {"vocabulary"}, set()),
        ("text/tokeniser.py", {"tokenise"}, set()),
        ("corpus/formats/delimited.py", {"ingest"}, {"tokenise", "vocabulary"}),
        ("report/static/page.css", {"report"}, {*PREPARING, "train"}),
    ],
)
def test_an_edit_changes_the_keys_of_the_stages_that_run_it(core, file, changes, spares):
    with (core / file).open("a") as source:
        source.write("\n# edited\n")
    assert changes <= changed(core) and not spares & changed(core)


def test_stages_that_share_a_file_have_their_own_keys(core):
    with (core / "stages" / "prepare.py").open("a") as source:
        source.write("\n_BLOCK_TOKENS = 1\n")
    assert changed(core) == {"vocabulary"}


def test_a_helper_in_another_file_counts(core):
    with (core / "stages" / "files.py").open("a") as source:
        source.write("\ndef read_table(path): ...\n")
    assert "tokenise" in changed(core) and "ingest" not in changed(core)


def test_a_librarys_version_counts(core, monkeypatch):
    before, installed = digests(), keys.installed_version
    monkeypatch.setattr(keys, "installed_version", lambda name: "0" if name == "jinja2" else installed(name))
    assert [stage for stage, digest in digests(core).items() if digest != before[stage]] == ["report"]


def test_a_key_covers_settings_and_inputs():
    cases = [(0.2, "a"), (0.3, "a"), (0.2, "b"), (0.2, "a")]
    found = [keys.stage_key(CODE["split"], SplitSettings(test_fraction=share), x) for share, x in cases]
    assert len(set(found)) == 3 and found[0] == found[-1]
