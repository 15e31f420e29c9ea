"""How much input is accepted. docs/input-formats.md states the same numbers."""

from lablda_core.errors import InputError

MAX_DOCUMENT_CHARACTERS = 10_000_000
MAX_LINE_CHARACTERS = 64_000_000  # room for the longest document with every character escaped
MAX_LABELS = 100_000
MAX_LABELS_PER_DOCUMENT = 1_000
MAX_LABEL_CHARACTERS = 1_000
MAX_UNSTREAMED_BYTES = 1_000_000_000  # for Excel and plain JSON, which are read whole
MAX_JSON_KEYS = 5_000
MAX_PAGES = 100_000  # of a download

MAX_ARCHIVE_FILES = 1_000_000
MAX_ARCHIVE_DEPTH = 50
MAX_ARCHIVE_NAME_CHARACTERS = 1_000
MAX_EXPANSION = 100
FREELY_EXPANDED_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 50_000_000_000

BATCH_ROWS = 20_000
BATCH_BYTES = 32_000_000


def check_expansion(packed: int, unpacked: int) -> None:
    """Refuse data that grows far more than text does when it is unpacked."""
    allowed = min(max(packed * MAX_EXPANSION, FREELY_EXPANDED_BYTES), MAX_UNPACKED_BYTES)
    if unpacked > allowed:
        raise InputError(
            f"it expands past the limit of {allowed // 10**6:,} MB for its size. "
            "If you trust it, unpack it yourself and name the result."
        )


def check_unstreamed(size: int) -> None:
    """Refuse a file that is too large to hold in memory at once."""
    if size > MAX_UNSTREAMED_BYTES:
        raise InputError(
            f"it is past the limit of {MAX_UNSTREAMED_BYTES // 10**6:,} MB for this format. "
            "Save it as Parquet, CSV or JSON Lines."
        )
