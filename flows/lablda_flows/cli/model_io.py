"""What the commands that use a model share: loading it, reading its documents, and writing results."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

import polars as pl

from lablda_core.corpus import stream_new
from lablda_core.corpus.reading import Reading
from lablda_core.errors import InputError
from lablda_core.files import own_file
from lablda_core.progress import silent
from lablda_core.report.wording import plural
from lablda_core.settings import Settings, SourceSettings
from lablda_core.tables import check_result_path, write_table
from lablda_core.tagger import Tagger
from lablda_core.workspace.layout import Workspace
from lablda_flows.cli.display import ProgressBar, show


def load_model(options: Namespace, settings: Settings, *outputs: Path | None) -> Tagger:
    """The model, once it is sure that the outputs can be written."""
    model = Workspace(settings.workdir).find_model(options.model)
    paths = [path for path in outputs if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Give -o and --review different files.")
    for path in paths:
        check_result_path(path, getattr(options, "source", None), model)
    return Tagger.load(model, settings.encoder)


def read_documents(
    options: Namespace, settings: Settings, tagger: Tagger, with_labels: bool, kept: tuple[str, ...] = ()
) -> Iterator[pl.DataFrame]:
    trained, is_label = Reading.stored(tagger.extras), tagger.plan.knows if with_labels else None
    done = 0
    with ProgressBar() if options.output else nullcontext(silent) as progress:
        for batch in stream_new(options.source, settings.only(SourceSettings), trained, is_label, kept):
            yield batch
            done += len(batch)
            progress(f"{done:,} documents", 0, 0)


def write_results(results: Iterator[pl.DataFrame], output: Path | None) -> None:
    if output:
        write_table(results, output, own_file)
    else:
        sys.stdout.writelines(result.write_ndjson() for result in results)


def write_for_each(
    options: Namespace,
    frames: Iterator[pl.DataFrame],
    tables: Callable[[pl.DataFrame], Iterable[pl.DataFrame]],
) -> None:
    """Write the tables of each frame of documents, and say how many documents there were."""
    sizes = []

    def results() -> Iterator[pl.DataFrame]:
        for documents in frames:
            sizes.append(len(documents))
            yield from tables(documents)

    write_results(results(), options.output)
    if options.output:
        summary = {"output": str(options.output), "documents": sum(sizes)}
        show(options, summary, f"Wrote {options.output} for {plural(sum(sizes), 'document')}.")
