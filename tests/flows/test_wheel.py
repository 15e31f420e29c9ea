from pathlib import Path
from zipfile import ZipFile

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_the_three_packages_with_all_their_data(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
        scripts = archive.read(next(name for name in archive.namelist() if "entry_points" in name)).decode()

    assert packed == {
        file.relative_to(package.parent).as_posix()
        for package in (ROOT / "lablda_core", ROOT / "flows/lablda_flows", ROOT / "tasks/lablda_tasks")
        for file in package.rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    assert "lablda_core/corpus/sample.csv" in packed
    assert "lablda = lablda_flows.cli:command" in scripts
