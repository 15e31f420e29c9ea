import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    """The folder of reference corpora; tests that need it are skipped without it."""
    folder = os.environ.get("LABLDA_CORPORA")
    if not folder:
        pytest.skip("LABLDA_CORPORA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def encoder():
    """The name of a sentence encoder for English; tests that need it are skipped without it."""
    return os.environ.get("LABLDA_ENCODER") or pytest.skip("LABLDA_ENCODER is not set")


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
