"""HTML as the text that it shows, and where each character of that text came from."""

import html
import re

import numpy as np

# No part of a match may run past the next "<" unless it is sure to end, which keeps the search linear.
_MARKUP = re.compile(
    r"""<!--.*?(?:-->|\Z)
    |<(script|style)(?![\w-]).*?(?:</\1\s*>|\Z)
    |<[/!?]?[a-z](?:=\s*+"[^<"]*+"|=\s*+'[^<']*+'|[^<>])*+>
    |(?P<entity>&\#?\w{1,32};)""",
    re.IGNORECASE | re.DOTALL | re.ASCII | re.VERBOSE,
)


def _shown(match: re.Match[str]) -> str:
    """Never empty, so that every character of the original belongs to one of the result."""
    return (html.unescape(match[0]) if match["entity"] else "") or " "


def strip_markup(text: str) -> str:
    """`text` with a space for each tag, comment, script and style, and with entities decoded."""
    return _MARKUP.sub(_shown, text)


def blank_tags(text: str) -> str:
    """`text` at its own length, with spaces over all markup but entities."""
    return _MARKUP.sub(lambda match: match["entity"] or " " * len(match[0]), text)


def original_places(text: str) -> np.ndarray:
    """Where in `text` each character of `strip_markup(text)` starts, and then where the last one ends."""
    widths = np.ones(len(text) + 1, np.int64)
    widths[0] = removed = 0
    for match in _MARKUP.finditer(text):
        saved = len(match[0]) - len(_shown(match))
        removed += saved
        widths[match.end() - removed] += saved
    return widths[: len(widths) - removed].cumsum()
