"""Fetching a source over HTTP: whole or not at all, and without ever repeating the secrets in its address."""

import gzip
import logging
import re
import shutil
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from urllib.parse import unquote

import httpx

from lablda_core.addresses import public_name
from lablda_core.corpus import limits
from lablda_core.corpus.decoding import format_suffix, open_bytes
from lablda_core.errors import InputError, LabldaError

log = logging.getLogger(__name__)

RETRY_SECONDS = (1.0, 3.0, 10.0)
_MOST_WAIT_SECONDS = 300
_TIMEOUT_SECONDS = 30
_WHOLE_STATUSES = {200, 203}
_TRANSIENT_STATUSES = {202, 408, 425, 429}  # 202: the export is still being made
_SUFFIX_OF_TYPE = {"text/csv": ".csv", "text/tab-separated-values": ".tsv", "application/json": ".json"}


@dataclass(frozen=True)
class Page:
    name: str
    path: Path
    charset: str | None  # as the server names it
    next_url: httpx.URL | None


class _TryAgain(Exception):
    """Only this module retries a download. If the stage did too, the attempts would multiply."""

    def __init__(self, cause: str, seconds: float = 0) -> None:
        super().__init__(cause)
        self.seconds = seconds


def download(url: str, folder: Path) -> list[Page]:
    """Fetch `url` into `folder`, and the pages that follow it by `Link: rel="next"`."""
    try:
        if not url.lower().startswith(("http://", "https://")):
            raise InputError("only http and https are read. Copy it here first.")
        return _pages(httpx.URL(url), folder)
    # httpx's own messages may quote the whole address, so only the kind of fault is passed on.
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.TooManyRedirects, UnicodeError) as error:
        raise InputError(
            f"Cannot fetch {public_name(url)}: {type(error).__name__}. Check the address."
        ) from None
    except LabldaError as error:
        raise type(error)(f"Cannot fetch {public_name(url)}: {error}") from None


def _pages(first: httpx.URL, folder: Path) -> list[Page]:
    pages: list[Page] = []
    url: httpx.URL | None = first
    asked = set()
    # Other content codings would be decoded by httpx, which does not notice that one is cut short.
    with httpx.Client(
        headers={"Accept-Encoding": "gzip"}, follow_redirects=True, timeout=_TIMEOUT_SECONDS
    ) as client:
        while url:
            if url in asked or len(pages) == limits.MAX_PAGES:
                raise InputError(f"its pages run in a circle, or past the limit of {limits.MAX_PAGES:,}.")
            asked.add(url)
            is_same_site = (url.scheme, url.netloc) == (first.scheme, first.netloc)
            url = url.copy_with(userinfo=first.userinfo) if is_same_site and first.userinfo else url
            pages.append(_with_retries(client, url, folder / str(len(pages))))
            url = pages[-1].next_url
    return pages


def _with_retries(client: httpx.Client, url: httpx.URL, target: Path) -> Page:
    waits = iter(RETRY_SECONDS)
    while True:
        try:
            return _fetch(client, url, target)
        except _TryAgain as error:
            wait = next(waits, None)
            if wait is None or error.seconds > _MOST_WAIT_SECONDS:
                later = f"in {error.seconds:,.0f} s, as it asks" if error.seconds > 0 else "later"
                raise LabldaError(f"{error}. Try again {later}.") from None
            log.warning("%-11s an attempt failed: %s", "ingest", error)
            time.sleep(max(wait, error.seconds))


def _fetch(client: httpx.Client, url: httpx.URL, target: Path) -> Page:
    try:
        with client.stream("GET", url) as response, target.open("wb") as file:
            _check_status(response)
            for chunk in response.iter_raw():
                file.write(chunk)
                limits.check_expansion(file.tell(), file.tell())
    except (httpx.UnsupportedProtocol, httpx.TooManyRedirects):
        raise
    except httpx.RequestError as error:
        raise _TryAgain(f"{type(error).__name__}, from the network or the address") from None
    following = response.links.get("next", {}).get("url")
    return Page(
        _file_name(str(url), response.headers.get("content-type", "")),
        _decoded(target, response.headers.get("content-encoding", "identity").lower()),
        response.charset_encoding,
        response.url.join(following) if following else None,
    )


def _check_status(response: httpx.Response) -> None:
    status = response.status_code
    answer = f"the server answered {status} {httpx.codes.get_reason_phrase(status)}"
    if response.is_server_error or status in _TRANSIENT_STATUSES:
        raise _TryAgain(answer, _seconds_until(response.headers.get("retry-after", "")))
    if status not in _WHOLE_STATUSES:
        raise InputError(f"{answer}. Check the address and any password.")


def _seconds_until(retry_after: str) -> float:
    with suppress(ValueError, TypeError):
        if retry_after.isdecimal():
            return float(retry_after)
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    return 0


def _decoded(received: Path, coding: str) -> Path:
    if coding in ("identity", "none", "", "utf-8"):  # Some servers name their charset here.
        return received
    if coding not in ("gzip", "x-gzip"):
        raise InputError(
            f"the server packed it as {coding[:40]!r}, which was not asked for. Copy it here first."
        )
    try:
        with open_bytes(received) as stream, received.with_suffix(".plain").open("wb") as file:
            shutil.copyfileobj(stream, file)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise _TryAgain("the reply was cut short or damaged") from None
    return Path(file.name).replace(received)


def _file_name(url: str, content_type: str) -> str:
    last_step = unquote(public_name(url).split("://")[1].partition("/")[2].rstrip("/").rpartition("/")[2])
    name = re.sub(r"[^\w .()+-]", "_", last_step)[-80:].strip(". ") or "download"
    return name if format_suffix(name) else name + _SUFFIX_OF_TYPE.get(content_type.split(";")[0], "")
