import os
import shutil
import subprocess
import sys
from pathlib import Path

import lablda_core

FIT = """
from lablda_core import LabeledLDA
model = LabeledLDA().fit(["rocket orbit moon", "dough oven flour"] * 5, ["space", "food"] * 5)
print(model.predict(["orbit"])[0])
"""


def test_it_works_with_nowhere_to_keep_compiled_code(tmp_path):
    package = Path(lablda_core.__file__).parent
    copy = shutil.copytree(package, tmp_path / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in each folder's place stops root as well.
    for folder in {source.parent for source in copy.rglob("*.py")}:
        (folder / "__pycache__").touch()
    variables = {"PATH": os.environ["PATH"], "HOME": os.devnull}

    done = subprocess.run(
        [sys.executable, "-c", FIT], cwd=tmp_path, env=variables, capture_output=True, text=True
    )

    assert (done.stdout, done.stderr) == ("space\n", "")
