"""The flow that tags new documents with the current model, without training."""

import logging
from pathlib import Path
from typing import Any

import polars as pl
from prefect import flow
from prefect.events import emit_event

from lablda_core.addresses import check_output, default_name
from lablda_core.corpus.locating import is_empty_inbox
from lablda_core.errors import InputError
from lablda_core.pipeline import graph
from lablda_core.report.outcomes import announce_precision, describe_outcomes
from lablda_core.report.wording import plural
from lablda_core.settings import Settings
from lablda_core.tables import check_table_path
from lablda_core.workspace.deliveries import Deliveries
from lablda_core.workspace.versions import VersionStore
from lablda_flows.artifacts import show_file
from lablda_flows.common import DEFAULTS, FLOW_OPTIONS, ended_as, runner

log = logging.getLogger(__name__)

DRIFT_EVENT = "lablda.drift.detected"


@flow(name="lablda-tag", **FLOW_OPTIONS)
def tag_flow(source: str, settings: Settings = DEFAULTS, output: Path | None = None) -> dict[str, Any]:
    """Tag a source with the current model, and add the tags to those that were delivered before.

    Args:
        source: The documents to tag: a file, folder, pattern or URL.
        settings: `name` picks the model, if the workspace has several.
        output: The table to write (default: tagged-SOURCE.parquet in the model's folder under reports/).
    """
    with runner("tag", source, settings) as run:
        store = run.workspace.one_store(settings.name)
        version = store.current()
        if not (version and version.has_model()):
            raise InputError(f"The current model of {store.name!r} is damaged: `lablda run` makes it again.")
        if output:
            check_table_path(output)
            check_output(output, run.source)
        output = (output or store.reports / f"tagged-{default_name(run.source)}.parquet").resolve()
        outcome: dict[str, Any] = {"output": None, "documents": 0, "version": version.number}
        outcome |= {"stages": run.stages, "skipped": [], "repeated_ids": 0, "batch": None}
        deliveries = Deliveries(store, run.workspace.root, output)
        if is_empty_inbox(str(run.source)):
            deliveries.catch_up()
            log.info("There is nothing to tag in %s.", run.source)
            return outcome

        if settings.min_precision:
            announce_precision(version.files.load(), settings.min_precision)
        shards, tags = graph.tag_source(run, version)
        skipped = outcome["skipped"] = shards.problems
        for problem in skipped:
            log.warning("Not tagged: %s", problem)
        if tables := [pl.scan_parquet(each.table, glob=False) for each in tags.pieces()]:
            new_rows = deliveries.deliver(tables, version.number)
            documents = pl.concat(tables).select(pl.len()).collect().item()
            outcome.update(
                output=str(output), documents=documents, repeated_ids=len(deliveries.repeated_ids())
            )
            news = f"Tagged {plural(documents, 'document')} with version {version.number} of {store.name}"
            log.info("%s: %s", news, output)
            show_file(store.name, "tags", output, f"{news}.")
            if len(new_rows):
                from lablda_core.pipeline.batches import report_batch  # With nothing new, no model is loaded.

                outcome["batch"] = report_batch(store, version, shards, tags, new_rows, settings)
                _announce(store, outcome["batch"])
        else:
            deliveries.catch_up()
        if outcome["batch"] and (signs := outcome["batch"]["drift"]):
            return ended_as("Drifted", " ".join(signs), outcome)
        if skipped:
            return ended_as("PartlyTagged", f"{plural(len(skipped), 'file')} left out. {skipped[0]}", outcome)
        return outcome


def _announce(store: VersionStore, batch: dict[str, Any]) -> None:
    news = f"{plural(batch['documents'], 'new document')}: {describe_outcomes(batch['outcomes'])}."
    log.info("%s Their report: %s", news, batch["report"])
    show_file(store.name, "batch", Path(batch["report"]), news)
    if batch["drift"]:
        log.warning("Drift in the documents for %s. %s", store.name, " ".join(batch["drift"]))
        resource = {"prefect.resource.id": f"lablda.model.{store.name}", "prefect.resource.name": store.name}
        figures = {key: batch[key] for key in ("drift", "documents", "outcomes", "version", "report")}
        emit_event(DRIFT_EVENT, resource, payload=figures)
