"""The flow that searches the model's settings on validation documents."""

import json
from pathlib import Path
from typing import Any

import tomli_w
from prefect import flow

from lablda_core.addresses import check_output
from lablda_core.files import check_replaceable, own_file
from lablda_core.pipeline import graph
from lablda_core.settings import RunSettings, Settings, TuneSettings
from lablda_core.settings.writing import given_settings
from lablda_flows.artifacts import show_file, show_table
from lablda_flows.common import DEFAULTS, FLOW_OPTIONS, runner


@flow(name="lablda-tune", **FLOW_OPTIONS)
def tune_flow(
    source: str | None = None, settings: Settings = DEFAULTS, output: Path | None = None
) -> dict[str, Any]:
    """Try topics per label, background topics and priors, and write the best as a config file.

    Args:
        source: A file, folder, pattern or URL. Without one, the bundled sample.
        settings: A setting that is given here is not searched.
        output: The config file to write (default: tuned.toml in the model's folder under reports/).
    """
    with runner("tune", source, settings) as run:
        if output:
            check_output(output, run.source, settings.label_rules, settings.label_info)
        config = (output or run.store.reports / "tuned.toml").resolve()
        check_replaceable(config)
        results = graph.tune(run)
        run.store.create()
        _write_config(config, settings, results[0])
        rows = [result | {"settings": json.dumps(result["settings"])} for result in results]
        show_table(
            run.name, "trials", rows, "Validation LRAP, coherence and stability, the best trial first."
        )
        show_file(run.name, "config", config, "The winning settings.")
        return {"config": str(config), "best": results[0], "trials": results, "stages": run.stages}


def _write_config(config: Path, settings: Settings, best: dict[str, Any]) -> None:
    """The winner is only the winner with the settings that it was tried under, so those go in too."""
    given = {
        key: value
        for key, value in given_settings(settings).items()
        if key not in RunSettings.model_fields | TuneSettings.model_fields
    }
    # A run chooses the same term weight again, and one that is named would rank top words by raw counts.
    won = {key: value for key, value in best["settings"].items() if key != "term_weight"}
    with own_file(config) as unfinished:
        heading = f"# Written by `lablda tune`. Validation LRAP: {best['lrap']:.4f}\n"
        unfinished.write_text(heading + tomli_w.dumps(given | won), encoding="utf-8")
