import shutil

import pytest

from lablda_core.pipeline import keys
from lablda_core.pipeline.stages.split import split
from lablda_core.settings import Settings


@pytest.fixture
def core(tmp_path):
    return shutil.copytree(keys.CORE, tmp_path / "lablda_core", ignore=shutil.ignore_patterns("__pycache__"))


def test_keys_do_not_depend_on_where_the_package_is(core):
    assert keys.code_digest(core) == keys.code_digest()


@pytest.mark.parametrize(
    "file", ["model/sampler.py", "text/stop_words.toml", "report/static/page.css", "reached_relatively.py"]
)
def test_an_edit_to_any_file_of_the_core_counts(core, file):
    with (core / file).open("a") as source:
        source.write("\n# edited\n")
    assert keys.code_digest(core) != keys.code_digest()


def test_a_librarys_version_counts(core, monkeypatch):
    before, versions = keys.code_digest(), keys.packages()
    assert {"lablda", "numba", "jinja2", "scikit-learn"} <= versions.keys()
    monkeypatch.setattr(keys, "packages", lambda: versions | {"jinja2": "0"})
    assert keys.code_digest(core) != before


def test_a_key_covers_the_stages_own_settings_and_its_inputs():
    cases = [({}, "a"), ({"test_fraction": 0.3}, "a"), ({}, "b"), ({"seed": 1}, "a")]
    found = [split.key(Settings(**settings), (shards,)) for settings, shards in cases]
    assert len(set(found)) == 3 and found[0] == found[-1]


def test_an_input_that_has_no_digest_is_refused():
    with pytest.raises(TypeError):
        keys.cache_key(object())
