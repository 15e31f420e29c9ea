"""The commands that answer by themselves, without Prefect."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from lablda_core import settings as groups
from lablda_core.errors import InputError
from lablda_core.settings import Settings
from lablda_flows.cli.output import show
from lablda_tasks.display import ProgressBar, counted
from lablda_tasks.sources import check_inputs, check_output, for_tagging

if TYPE_CHECKING:
    import polars as pl

    from lablda_core.stages.prepared import Prepared
    from lablda_core.tagger import Tagger


def predict(options: Namespace, settings: Settings) -> None:
    """Tag documents with a model."""
    _apply(
        options,
        settings,
        for_tagging(settings.only(groups.SourceSettings)),
        lambda tagger, batch: tagger.tag(batch, settings.top_k, threads=settings.threads),
    )


def explain(options: Namespace, settings: Settings) -> None:
    """Find the passages that earn each label: a document's own labels, or else predicted ones."""
    _apply(
        options,
        settings,
        settings.only(groups.SourceSettings),
        lambda tagger, batch: tagger.explain(batch, words=options.words, threads=settings.threads),
    )


def topics(options: Namespace, settings: Settings) -> None:
    """Show a model's summary and each topic's top words."""
    from lablda_core.summary import describe_model
    from lablda_core.tagger import Tagger

    summary = Tagger.load(_model_path(options.model, settings)).summary(options.top_words)
    show(options, summary, describe_model(summary))


def labels(options: Namespace, settings: Settings) -> None:
    """Show how labels would be merged and pruned, without training."""
    from lablda_core.labels import LabelPlan, describe_plan
    from lablda_core.stages import prepare
    from lablda_core.tables import write_table

    check_inputs(options.source, settings)
    _check_output(options.output, options.source, settings.label_rules)
    with TemporaryDirectory(prefix="lablda-") as folder:
        scratch = Path(folder)
        prepared = _prepare(options.source, settings, scratch)
        prepare.labels(prepared, settings.only(groups.LabelSettings), scratch)
        plan = LabelPlan.from_json((scratch / "plan.json").read_text(encoding="utf-8"))
    if options.output:
        write_table([plan.table], options.output)
    result = {"summary": plan.summary, "labels": plan.labels, "suggestions": plan.suggestions.to_dicts()}
    show(options, result | {"label_map": options.output and str(options.output)}, describe_plan(plan))


def _apply(
    options: Namespace,
    settings: Settings,
    reading: groups.SourceSettings,
    work: Callable[["Tagger", "pl.DataFrame"], "pl.DataFrame"],
) -> None:
    """Stream the source through the model, a batch at a time."""
    from lablda_core.corpus import stream_corpus
    from lablda_core.tables import write_table
    from lablda_core.tagger import Tagger

    model = _model_path(options.model, settings)
    _check_output(options.output, options.source, model)
    tagger = Tagger.load(model)
    documents = 0

    def results(progress: ProgressBar | None = None) -> Iterator["pl.DataFrame"]:
        nonlocal documents
        for batch in stream_corpus(options.source, reading):
            if progress and documents:
                progress(f"{documents:,} documents", 0, 0)
            yield work(tagger, batch)
            documents += len(batch)

    if options.output is None:
        for result in results():
            sys.stdout.write(result.write_ndjson())
        return
    with ProgressBar() as bar:
        write_table(results(bar), options.output)
    summary = {"output": str(options.output), "documents": documents}
    show(options, summary, f"Wrote {options.output} for {counted(documents, 'document')}.")


def _model_path(given: str, settings: Settings) -> Path:
    path = Path(given).expanduser()
    if path.is_file():
        return path

    from lablda_core.versions.store import MODEL
    from lablda_tasks.workspace import Workspace

    for store in Workspace(settings.workdir).stores(given):
        if current := store.current():
            return current.folder.path / MODEL
    raise InputError(f"There is no model file {given!r}, and no model of that name: see `lablda history`.")


def _check_output(output: Path | None, *inputs: str | Path | None) -> None:
    from lablda_core.tables import check_table_path

    if output:
        check_output(output, *inputs)
        check_table_path(output)


def _prepare(source: str | None, settings: Settings, scratch: Path) -> "Prepared":
    """The flow's first stages, uncached."""
    from lablda_core.corpus import locate, require_labels
    from lablda_core.stages import prepare
    from lablda_core.stages.prepared import Prepared

    def made(name: str, stage: Callable[..., object], *arguments: object) -> Path:
        (scratch / name).mkdir()
        stage(*arguments, scratch / name)
        return scratch / name

    reading, tokenising = settings.only(groups.SourceSettings), settings.only(groups.TokenSettings)
    (scratch / "download").mkdir()
    parts = locate(source, reading, scratch / "download")
    require_labels(parts, reading)
    read = [
        made(f"part{i}", prepare.ingest, part, part.fingerprint(), reading) for i, part in enumerate(parts)
    ]
    shards = [shard for folder in read for shard in sorted(folder.glob("*.parquet"))]
    sides = made("split", prepare.split, shards, settings.only(groups.SplitSettings))
    tokens = [made(f"tokens{i}", prepare.tokenise, shard, tokenising) for i, shard in enumerate(shards)]
    words = made(
        "words", prepare.vocabulary, sides, tokens, tokenising, settings.only(groups.VocabularySettings)
    )
    return Prepared(shards, tokens, sides, words)
