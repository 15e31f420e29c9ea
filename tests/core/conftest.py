from dataclasses import dataclass

import pytest

from lablda_core.files import read_json
from lablda_core.pipeline import graph
from lablda_core.pipeline.candidate import Candidate
from lablda_core.pipeline.runner import Runner
from lablda_core.report.build import write_report
from lablda_core.settings import ReportSettings, Settings
from lablda_core.workspace.versions import Report


@dataclass
class Run:
    """What the plain runner made of a source."""

    runner: Runner
    candidate: Candidate

    @property
    def metrics(self):
        return read_json(self.candidate.evaluation.metrics)

    @property
    def tagger(self):
        return self.candidate.model.load()

    @property
    def is_continued(self):
        return read_json(self.candidate.model.training)["started_from"] is not None

    def release(self):
        return graph.release(self.runner, self.candidate)

    def record(self, **changed):
        """A version record of this run."""
        return {
            "name": "sample", "version": 1, "created": "2026-05-04T10:00:00+00:00", "source": None,
            "command": "lablda run", "settings": {"test_fraction": 0.2},
            "inputs": [{"name": "sample.csv", "fingerprint": "0123456789abcdef"}],
            "packages": {"polars": "2.2"},
            "stages": [{"name": "train", "cached": False, "seconds": 1.5}],
            "started_from": None, "comparison": None, "changes": None, "promoted": True,
            **{key: self.metrics[key] for key in ("documents", "metrics", "unknown_word_rate")}, **changed,
        }  # fmt: skip

    def report(self, folder, record=None, history=(), **settings):
        folder.mkdir(exist_ok=True)
        out = Report.at(folder)
        write_report(self.candidate, record or self.record(), list(history), ReportSettings(**settings), out)
        return out.page


@pytest.fixture(scope="session")
def run_stages(tmp_path_factory):
    """Run the graph on some frames, a file each, or on the sample. `previous` is released first."""

    def run(*frames, previous=None, **settings):
        source = tmp_path_factory.mktemp("source")
        for number, frame in enumerate(frames):
            frame.write_parquet(source / f"{number:03}.parquet")
        workdir = tmp_path_factory.mktemp("work")
        if previous:
            previous.release()
            workdir = previous.runner.workspace.root
        settings = Settings(workdir=workdir, name="posts", **settings)
        runner = Runner("run", str(source) if frames else None, settings)
        return Run(runner, graph.make_candidate(runner))

    return run
