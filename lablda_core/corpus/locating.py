"""From what a user names (a path, glob, URL or corpus) to its parts."""

import logging
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from lablda_core.addresses import expanded, is_url
from lablda_core.corpus import archives, folders, newsgroups
from lablda_core.corpus.faults import faults_of
from lablda_core.corpus.listing import WILDCARD, glob_files, glob_root, is_set_aside, printable, walk
from lablda_core.corpus.parts import DataFile, Part
from lablda_core.errors import InputError
from lablda_core.settings.source import SourceSettings

log = logging.getLogger(__name__)

SAMPLE = Path(__file__).with_name("sample.csv")


def locate(
    source: str | None,
    settings: SourceSettings,
    scratch: Path,
    note: Callable[[str], None] = log.warning,
    is_inbox: bool = False,
) -> list[Part]:
    """The parts of a source; None is the bundled sample. `note` is told of files that are left out.

    Downloads and unpacked archives go under `scratch`, which must outlast the parts.
    """
    if source is None:
        return [DataFile(SAMPLE.name, SAMPLE)]
    locator = _Locator(settings, scratch, note)
    if is_url(source):
        return locator.downloaded(source)
    path = expanded(source)
    with faults_of(source):
        is_folder, is_file = bool(source) and path.is_dir(), path.is_file()
    if is_folder:
        return locator.folder(source, path.absolute(), walk(path.absolute()), is_inbox)
    if is_file:
        return locator.file(path.absolute())
    if source == newsgroups.NAME:
        posts = locator.new_folder() / "posts.parquet"
        newsgroups.fetch_newsgroups(posts)
        return [DataFile(source, posts, usually_removed=newsgroups.USUALLY_REMOVED)]
    if WILDCARD.search(source):
        return locator.pattern(source, path, is_inbox)
    if source and path.exists():
        raise InputError(f"{source} is a pipe or a device. Save its content to a file, and name that.")
    raise InputError(
        f"There is no file or folder {source!r}. Name one, or a glob, a URL or {newsgroups.NAME}."
    )


def is_empty_inbox(source: str) -> bool:
    """Whether this is a folder, or a pattern in one, that has no files just now."""
    path = expanded(source)
    if not source or is_url(source):
        return False
    if path.is_dir():
        return all(map(is_set_aside, walk(path)))
    return not path.exists() and glob_root(path).is_dir() and all(map(is_set_aside, glob_files(path)))


@dataclass(frozen=True)
class _Locator:
    settings: SourceSettings
    scratch: Path
    note: Callable[[str], None]

    def folder(self, name: str, root: Path, paths: Iterable[Path], is_inbox: bool = False) -> list[Part]:
        return folders.arrange(name, root, paths, self.settings, self.note, is_inbox)

    def file(self, path: Path, name: str = "", charset: str | None = None) -> list[Part]:
        name = name or printable(path.name)
        with faults_of(name):
            if not archives.is_archive(path, name):
                return [DataFile(name, path, charset)]
            unpacked = self.new_folder()
            archives.unpack(path, unpacked)
        return self.folder(name, unpacked, walk(unpacked))

    def pattern(self, source: str, pattern: Path, is_inbox: bool) -> list[Part]:
        files = set(glob_files(pattern))
        if not files:
            raise InputError(f"No file matches {source!r}.")
        kept = [path for path in files if not is_set_aside(path)]
        if len(kept) == 1 and archives.is_archive(kept[0], kept[0].name):
            return self.file(kept[0])
        return self.folder(source, glob_root(pattern), files, is_inbox)

    def downloaded(self, url: str) -> list[Part]:
        from lablda_core.corpus.download import download

        first, *others = download(url, self.new_folder())
        parts = self.file(first.path, first.name, first.charset)
        for number, page in enumerate(others, 2):
            parts += self.file(page.path, f"page-{number}/{first.name}", page.charset)
        return parts

    def new_folder(self) -> Path:
        self.scratch.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(dir=self.scratch)).absolute()
