import pytest

from lablda_core.workspace.artifacts import MANIFEST, building, discard, open_artifact


def build(folder, key, **files):
    with building(folder, key) as artifact:
        for name, text in files.items():
            (artifact.path / name).write_text(text)
    return artifact


def test_a_folder_opens_only_whole_and_for_its_key(tmp_path):
    folder = tmp_path / "entry"
    artifact = build(folder, "key", a="one")

    assert open_artifact(folder, "key") == artifact
    assert open_artifact(folder, "other") is None
    (folder / "a").write_text("two")
    assert open_artifact(folder, "key") is None


@pytest.mark.parametrize("manifest", ["", "[]", "{}", '{"key": "key", "files": {}, "digest": "x"}'])
def test_a_folder_with_a_damaged_manifest_is_neither_opened_nor_removed(tmp_path, manifest):
    folder = build(tmp_path / "entry", "key", a="one").path
    (folder / MANIFEST).write_text(manifest)

    assert open_artifact(folder, "key") is None
    assert discard(folder) == 0 and (folder / "a").exists()


def test_a_failed_build_leaves_what_was_there(tmp_path):
    artifact = build(tmp_path / "entry", "key", a="one")

    with pytest.raises(FileNotFoundError):
        build(artifact.path, "new", **{"a": "two", "no/folder": ""})

    assert list(tmp_path.iterdir()) == [artifact.path] and artifact.is_whole()


def test_rebuilding_and_discarding_spare_a_users_files(tmp_path):
    folder = build(tmp_path / "entry", "key", a="one").path
    (folder / "notes").write_text("mine")

    build(folder, "new", b="two")
    assert {path.name for path in folder.iterdir()} == {"b", "notes", MANIFEST}
    discard(folder)
    assert [path.name for path in folder.iterdir()] == ["notes"]
