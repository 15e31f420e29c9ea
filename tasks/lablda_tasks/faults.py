"""Which faults are worth another try, and which are the system's although a library hides that."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from lablda_core.errors import LabldaError, TransientError

_PASSING_ERRNOS = {
    errno.EAGAIN, errno.EBUSY, errno.EIO, errno.ESTALE, errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTUNREACH
}  # fmt: skip
_FULL_ERRNOS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


def is_passing(error: object) -> bool:
    """Whether another try could end differently."""
    if isinstance(error, TransientError | ConnectionError | TimeoutError):
        return True
    return isinstance(error, OSError) and error.errno in _PASSING_ERRNOS


@contextmanager
def plain_faults() -> Iterator[None]:
    """Raise a lack of space or memory as one line, and the system errors inside Polars' own as OSError."""
    try:
        yield
    except LabldaError as error:
        # Prefect stores a failure with the errors behind it, and those may hold a URL's secrets.
        error.__context__ = None
        raise
    except MemoryError:
        raise LabldaError("Out of memory: use fewer topics, or shrink the model with --max-words.") from None
    except Exception as error:
        hidden = re.search(r"\(os error (\d+)\)", str(error))
        number = int(hidden[1]) if hidden else getattr(error, "errno", None)
        if number in _FULL_ERRNOS:
            raise LabldaError(
                f"Cannot write: {os.strerror(number)}. Make room, with `lablda clean` for one, and try again."
            ) from error
        if hidden:
            raise OSError(number, os.strerror(int(hidden[1]))) from error
        raise
