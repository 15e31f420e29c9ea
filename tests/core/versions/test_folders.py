import pytest

from lablda_core.versions.folders import MANIFEST, build_sealed, discard, open_sealed


def writing(**files):
    return lambda out: [(out / name).write_text(text) for name, text in files.items()]


def test_a_folder_opens_only_whole_and_for_its_key(tmp_path):
    folder = tmp_path / "entry"
    sealed = build_sealed(folder, "key", writing(a="one"))

    assert open_sealed(folder, "key") == sealed
    assert open_sealed(folder, "other") is None
    (folder / "a").write_text("two")
    assert open_sealed(folder, "key") is None


@pytest.mark.parametrize("manifest", ["", "[]", "{}", '{"key": "key", "files": {}, "digest": "x"}'])
def test_a_folder_with_a_damaged_manifest_is_neither_opened_nor_removed(tmp_path, manifest):
    folder = build_sealed(tmp_path / "entry", "key", writing(a="one")).path
    (folder / MANIFEST).write_text(manifest)

    assert open_sealed(folder, "key") is None
    assert discard(folder) == 0 and (folder / "a").exists()


def test_a_failed_build_leaves_what_was_there(tmp_path):
    sealed = build_sealed(tmp_path / "entry", "key", writing(a="one"))

    with pytest.raises(FileNotFoundError):
        build_sealed(sealed.path, "new", writing(**{"a": "two", "no/folder": ""}))

    assert list(tmp_path.iterdir()) == [sealed.path] and sealed.is_whole()


def test_rebuilding_and_discarding_spare_a_users_files(tmp_path):
    folder = build_sealed(tmp_path / "entry", "key", writing(a="one")).path
    (folder / "notes").write_text("mine")

    build_sealed(folder, "new", writing(b="two"))
    assert {path.name for path in folder.iterdir()} == {"b", "notes", MANIFEST}
    discard(folder)
    assert [path.name for path in folder.iterdir()] == ["notes"]
