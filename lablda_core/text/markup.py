"""Blank out HTML without moving any other character, so that offsets still point into the original."""

import html
import re

SOFT_HYPHEN = "\u00ad"

# No part of a match may run past the next "<" unless it is sure to end, which keeps the search linear.
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*>|\Z)|<[/!?]?[a-z][^<>]*>|(?P<entity>&#?\w{1,32};)",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)


def _blank(match: re.Match[str]) -> str:
    if match["entity"]:
        # Soft hyphens pad "caf&eacute;s" to its length and keep it one word; the tokeniser drops them.
        return html.unescape(match[0]).ljust(len(match[0]), SOFT_HYPHEN)
    return " " * len(match[0])


def blank_markup(text: str) -> str:
    """`text` at its own length, with tags, scripts and styles as spaces and entities decoded."""
    return _MARKUP.sub(_blank, text)
