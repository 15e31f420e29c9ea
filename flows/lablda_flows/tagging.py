"""The flow that tags new documents with the current model, without training."""

from pathlib import Path
from typing import Any

from prefect import flow

from lablda_core.addresses import check_output, default_name, expanded
from lablda_core.corpus.folders import walk
from lablda_core.errors import InputError
from lablda_core.pipeline import graph
from lablda_core.report.wording import plural
from lablda_core.settings import Settings
from lablda_core.tables import check_table_path, read_table, write_table
from lablda_flows.cli.display import say
from lablda_flows.common import DEFAULTS, FLOW_OPTIONS, runner, show_file


@flow(name="lablda-tag", **FLOW_OPTIONS)
def tag_flow(source: str, settings: Settings = DEFAULTS, output: Path | None = None) -> dict[str, Any]:
    """Tag a source with the current model. Files that this model has tagged before cost nothing.

    Args:
        source: The documents to tag: a file, folder, pattern or URL.
        settings: `name` picks the model, if the workspace has several.
        output: The table to write (default: tagged-SOURCE.parquet in the model's folder under reports/).
    """
    with runner("tag", source, settings.for_tagging()) as run:
        store = run.workspace.one_store(settings.name)
        version = store.current()
        if not (version and version.has_model()):
            raise InputError(f"The current model of {store.name!r} is damaged: `lablda run` makes it again.")
        if output:
            check_table_path(output)
            check_output(output, run.source)
        output = (output or store.reports / f"tagged-{default_name(run.source)}.parquet").resolve()
        if (folder := expanded(str(run.source))).is_dir() and not any(walk(folder)):
            say(f"There is nothing to tag in {run.source}.")
            return {"output": None, "documents": 0, "version": version.number, "stages": []}

        tables = [each.table for each in graph.tag_source(run, version).pieces()]
        write_table(map(read_table, tables), output)
        documents = sum(len(read_table(table, "id")) for table in tables)

        news = f"Tagged {plural(documents, 'document')} with version {version.number} of {store.name}"
        say(f"{news}: {output}")
        show_file(store.name, "tags", output, f"{news}.")
        return {
            "output": str(output),
            "documents": documents,
            "version": version.number,
            "stages": run.stages,
        }
