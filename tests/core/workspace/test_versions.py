from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lablda_core.errors import InputError
from lablda_core.files import write_json
from lablda_core.workspace.artifacts import building
from lablda_core.workspace.versions import VersionFiles, VersionStore


def store_in(folder):
    return VersionStore(folder / "models" / "posts", folder / "reports" / "posts")


@pytest.fixture
def store(tmp_path):
    return store_in(tmp_path)


def add(store, promoted=True):
    number = store.next_number()
    with building(store.folder(number), "key") as artifact:
        files = VersionFiles.at(artifact.path)
        for path in files.model_files:
            path.write_text(str(number))
        write_json(files.record, {"version": number, "promoted": promoted})
    store.sync()
    return store.latest()


def shown(store):
    return int(store.current_model.read_text())


def test_rolling_back_passes_over_versions_that_were_held_back(store):
    for promoted in (True, False, True):
        add(store, promoted)
    assert store.roll_back().number == shown(store) == 1


def test_rolling_back_never_lands_on_a_version_that_was_rolled_back_from(store):
    add(store), add(store)
    store.roll_back()
    add(store)

    store.trim(1)

    assert store.roll_back().number == 1


def test_a_choice_lasts_until_a_better_version_comes(store):
    add(store), add(store)
    store.promote(1)

    add(store, promoted=False)
    assert shown(store) == 1
    add(store)
    assert shown(store) == 4


def test_a_damaged_version_is_never_promoted_or_mirrored(store):
    first, second = add(store), add(store)
    for version in (first, second):
        version.files.model.write_text("damaged")

    with pytest.raises(InputError, match="damaged"):
        store.promote(1)
    store.sync()
    assert shown(store) == 2


def test_a_recent_model_outlives_damage_to_its_record(store):
    add(store)
    files = add(store).files
    files.record.write_text("edited")

    store.trim(5)

    assert files.model.read_text() == "2"
    assert store.next_number() == 3


@given(st.lists(st.sampled_from(["better", "worse", "promote", "back", "trim"]), max_size=8))
def test_the_stable_path_always_shows_a_whole_current_version(steps):
    with TemporaryDirectory() as folder:
        store = store_in(Path(folder))
        add(store)
        left = set()
        for step in steps:
            before, previous = store.current().number, store.previous()
            if step in ("better", "worse"):
                added = add(store, step == "better")
                assert store.current().number == (added.number if step == "better" else before)
            elif step == "promote":
                assert store.promote() == store.latest() == store.current()
                left.discard(store.latest().number)
            elif step == "trim":
                store.trim(0)
                assert store.current().number == before and len(store.versions()) <= 4
                assert store.previous() == previous
            elif previous:
                left.add(before)
                assert store.roll_back().number not in left and store.current().number < before
            assert store.current().has_model() and shown(store) == store.current().number
