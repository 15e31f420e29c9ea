"""The commands that show what a run would make of a source, without training."""

from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from lablda_core.addresses import default_name
from lablda_core.corpus.observations import as_lines, describe_reading
from lablda_core.corpus.reading import Reading
from lablda_core.corpus.sources import inspect_source
from lablda_core.files import own_file
from lablda_core.report.wording import excerpt
from lablda_core.settings import Settings, SourceSettings
from lablda_core.tables import check_result_path, write_table
from lablda_core.workspace.layout import Workspace
from lablda_core.workspace.versions import Version
from lablda_flows.cli.display import columns, show
from lablda_flows.sources import check_inputs


def inspect(options: Namespace, settings: Settings) -> None:
    model = _current_version(options.source, settings)
    remembered = Reading.stored(model.record) if model else None
    found = inspect_source(options.source, settings.only(SourceSettings), remembered, options.rows)
    lines, notes = describe_reading(found.reading, found.seen), found.seen.warnings()
    lines["Documents"] = f"{found.documents:,}"
    if model and remembered:
        lines["Model"] = f"read as for version {model.number} of {model.record['name']}, unless flags differ"
    rows = [
        [row["id"], "; ".join(row["labels"]), excerpt(row["text"], 70)]
        for row in found.first_rows.iter_rows(named=True)
    ]
    result = {
        "reading": found.reading.model_dump(mode="json"),
        "how_read": lines,
        "notes": notes,
        "documents": found.documents,
        "labels": dict(found.seen.labels.most_common()),
        "rows": found.first_rows.to_dicts(),
    }
    sections = [as_lines(lines), columns([["Id", "Labels", "Text"], *rows]), "\n".join(notes)]
    show(options, result, "\n\n".join(filter(None, sections)))


def labels(options: Namespace, settings: Settings) -> None:
    from lablda_core.labels import describe_plan
    from lablda_core.pipeline import graph
    from lablda_core.pipeline.runner import Runner

    check_inputs(options.source, settings)
    if options.output:
        check_result_path(options.output, options.source, settings.label_rules, settings.label_info)
    with TemporaryDirectory(prefix="lablda-") as folder:
        run = Runner(
            "labels", options.source, settings.model_copy(update={"workdir": Path(folder), "encoder": None})
        )
        plan = graph.prepare(run, _current_version(options.source, settings))[1].load()
    if options.output:
        write_table([plan.table], options.output, own_file)
    result = {
        "reading": run.reading.model_dump(mode="json"),
        "summary": plan.summary,
        "labels": plan.labels,
        "suggestions": plan.suggestions.to_dicts(),
        "label_map": options.output and str(options.output),
    }
    show(options, result, f"{as_lines(describe_reading(run.reading, run.seen))}\n\n{describe_plan(plan)}")


def _current_version(source: str | None, settings: Settings) -> Version | None:
    return Workspace(settings.workdir).store(settings.name or default_name(source)).current()
