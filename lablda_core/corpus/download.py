"""Fetching a source over HTTP, without ever repeating the secrets in its address."""

import re
import time
from pathlib import Path
from urllib.parse import unquote

from lablda_core.addresses import public_name
from lablda_core.corpus import limits
from lablda_core.corpus.decoding import format_suffix
from lablda_core.errors import InputError, TransientError

RETRY_SECONDS = (0.2, 0.5, 1.5)
_TIMEOUT_SECONDS = 30
_TRANSIENT_STATUSES = {408, 425, 429}
_SUFFIX_OF_TYPE = {"text/csv": ".csv", "text/tab-separated-values": ".tsv", "application/json": ".json"}


def download(url: str, folder: Path) -> Path:
    """Fetch `url` into `folder`, trying again after transient faults."""
    if not url.lower().startswith(("http://", "https://")):
        raise InputError(
            f"Cannot fetch {public_name(url)}: only http and https are read. Copy it here first."
        )
    for seconds in RETRY_SECONDS:
        try:
            return _fetch(url, folder)
        except TransientError:
            time.sleep(seconds)
    return _fetch(url, folder)


def _fetch(url: str, folder: Path) -> Path:
    import httpx

    cannot = f"Cannot fetch {public_name(url)}"
    # httpx's own messages may quote the whole address, so only the kind of fault is passed on.
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT_SECONDS) as response:
            status = response.status_code
            if not response.is_success:
                answer = f"{cannot}: the server answered {status} {httpx.codes.get_reason_phrase(status)}."
                if response.is_server_error or status in _TRANSIENT_STATUSES:
                    raise TransientError(f"{answer} Try again later.")
                raise InputError(f"{answer} Check the address and any password.")
            target = folder / _file_name(url, response.headers.get("content-type", ""))
            with target.open("wb") as file:
                for chunk in response.iter_bytes():
                    file.write(chunk)
                    _check_size(response.num_bytes_downloaded, file.tell(), cannot)
            return target
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.TooManyRedirects, UnicodeError) as error:
        raise InputError(f"{cannot}: {type(error).__name__}. Check the address.") from None
    except httpx.RequestError as error:
        raise TransientError(
            f"{cannot}: {type(error).__name__}. Check the network and the address."
        ) from None


def _check_size(received: int, written: int, cannot: str) -> None:
    try:
        limits.check_expansion(received, written)
    except InputError as error:
        raise InputError(f"{cannot}: {error}") from None


def _file_name(url: str, content_type: str) -> str:
    last_step = unquote(public_name(url).split("://")[1].partition("/")[2].rstrip("/").rpartition("/")[2])
    name = re.sub(r"[^\w .()+-]", "_", last_step)[-80:].strip(". ") or "download"
    return name if format_suffix(name) else name + _SUFFIX_OF_TYPE.get(content_type.split(";")[0], "")
