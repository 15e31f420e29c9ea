"""The flow that tags new documents with the current model, without training."""

from pathlib import Path
from typing import Any

from prefect import flow

from lablda_core.errors import InputError
from lablda_core.settings import Settings
from lablda_flows.common import DEFAULTS, FLOW_OPTIONS, show_file
from lablda_tasks.display import counted, say
from lablda_tasks.job import open_job
from lablda_tasks.prepare import ingest
from lablda_tasks.sources import check_output, default_name, is_empty_folder
from lablda_tasks.tagging import tag


@flow(name="lablda-tag", **FLOW_OPTIONS)
def tag_flow(source: str, settings: Settings = DEFAULTS, output: Path | None = None) -> dict[str, Any]:
    """Tag a source with the current model. Files that this model has tagged before cost nothing.

    Args:
        source: The documents to tag: a file, folder, pattern or URL.
        settings: `name` picks the model, if the workspace has several.
        output: The table to write (default: tagged-SOURCE.parquet in the model's folder under reports/).
    """
    with open_job("tag", source, settings) as job:
        from lablda_core.tables import check_table_path

        store = job.workspace.one_store(settings.name)
        version = store.current()
        if not (version and version.has_model()):
            raise InputError(f"The current model of {store.name!r} is damaged: `lablda run` makes it again.")
        if output:
            check_table_path(output)
            check_output(output, job.source)
        output = (output or store.reports / f"tagged-{default_name(job.source)}.parquet").resolve()
        if is_empty_folder(job.source):
            say(f"There is nothing to tag in {job.source}.")
            return {"output": None, "documents": 0, "version": version.number, "stages": []}

        documents = tag(job, ingest(job, labelled=False), version, output)

        news = f"Tagged {counted(documents, 'document')} with version {version.number} of {store.name}"
        say(f"{news}: {output}")
        show_file(store.name, "tags", output, f"{news}.")
        return {
            "output": str(output),
            "documents": documents,
            "version": version.number,
            "stages": job.stages,
        }
