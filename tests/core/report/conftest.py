import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from lablda_core.corpus import locate
from lablda_core.report import write_report
from lablda_core.settings import (
    LabelSettings,
    ModelSettings,
    PredictSettings,
    ReportSettings,
    Settings,
    SourceSettings,
    SplitSettings,
    TokenSettings,
    VocabularySettings,
)
from lablda_core.stages import prepare
from lablda_core.stages.evaluate import evaluate
from lablda_core.stages.infer import infer
from lablda_core.stages.prepared import Prepared
from lablda_core.stages.train import train


@dataclass
class Stages:
    """The folders that a run leaves for the report."""

    prepared: Prepared
    model: Path
    inferred: Path
    evaluated: Path

    def record(self, **changed):
        """A version record of this run."""
        metrics = json.loads((self.evaluated / "metrics.json").read_bytes())
        return {
            "name": "sample", "version": 1, "created": "2026-05-04T10:00:00+00:00", "source": None,
            "command": "lablda run", "settings": {"test_fraction": 0.2},
            "inputs": [{"name": "sample.csv", "fingerprint": "0123456789abcdef"}],
            "packages": {"polars": "2.2"},
            "stages": [{"name": "train", "cached": False, "seconds": 1.5}],
            "started_from": None, "comparison": None, "changes": None, "promoted": True,
            **{key: metrics[key] for key in ("documents", "metrics", "unknown_word_rate")}, **changed,
        }  # fmt: skip

    def report(self, out, run=None, history=(), **settings):
        folders = (self.prepared, self.model, self.inferred, self.evaluated)
        write_report(*folders, run or self.record(), list(history), ReportSettings(**settings), out)
        return out / "report.html"


def run_stages(source, root, **given):
    settings = Settings(**given)

    def stage(name, function, *arguments):
        (root / name).mkdir(parents=True)
        function(*arguments, root / name)
        return root / name

    reading, tokenising = settings.only(SourceSettings), settings.only(TokenSettings)
    shards = []
    for number, part in enumerate(locate(source and str(source), reading, root)):
        shards += sorted(
            stage(f"ingest{number}", prepare.ingest, part, part.fingerprint(), reading).glob("*.parquet")
        )
    split = stage("split", prepare.split, shards, settings.only(SplitSettings))
    tokens = [
        stage(f"tokens{number}", prepare.tokenise, shard, tokenising) for number, shard in enumerate(shards)
    ]
    words = stage(
        "vocabulary", prepare.vocabulary, split, tokens, tokenising, settings.only(VocabularySettings)
    )
    prepared = Prepared(shards, tokens, split, words)
    labels = stage("labels", prepare.labels, prepared, settings.only(LabelSettings))
    model = stage("train", train, prepared, labels, settings.only(ModelSettings))
    inferred = stage("infer", infer, prepared, model, settings.only(PredictSettings))
    return Stages(prepared, model, inferred, stage("evaluate", evaluate, prepared, model, inferred))


@pytest.fixture(scope="session")
def stages_of(tmp_path_factory):
    """Run the stages on lists of (id, text, labels, split) rows, a file each. A text may be tokens."""

    def run(*files, **settings):
        source = tmp_path_factory.mktemp("source")
        for number, rows in enumerate(files):
            table = pl.DataFrame(rows, schema=["id", "text", "labels", "split"], orient="row")
            if isinstance(rows[0][1], list):
                table = table.rename({"text": "tokens"})
            table.write_parquet(source / f"{number}.parquet")
        return run_stages(source, tmp_path_factory.mktemp("stages"), **settings)

    return run


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    return run_stages(None, tmp_path_factory.mktemp("sample"), topics_per_label=2, background_topics=2)


@pytest.fixture(scope="session")
def themed_rows():
    """Make documents of each label's own words, with `extra` after each."""
    themes = [
        "rocket orbit launch moon",
        "engine tyre brake clutch",
        "dough oven flour yeast",
        "violin cello tempo chord",
    ]

    def make(labels, each=30, split="train", extra=lambda number: "", seed=0):
        random = np.random.default_rng(seed)
        rows = []
        for label, theme in zip(labels, themes, strict=False):
            for _ in range(each):
                text = " ".join(random.choice(theme.split(), 14))
                rows.append((f"{split}-{len(rows)}", f"{text} {extra(len(rows))}", [label], split))
        return rows

    return make


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser):
    """Open a report with its charts drawn. The test fails if the page logs an error or asks for anything."""
    faults = []
    context = browser.new_context(offline=True)

    def open_(path, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on(
            "console", lambda message: message.type in ("error", "warning") and faults.append(message.text)
        )
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url != path.as_uri() and faults.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-charts=drawn]", timeout=120_000)
        return page

    yield open_
    context.close()
    assert faults == []
