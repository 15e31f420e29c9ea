"""Which differences between two tags never matter: case, spacing, separators and Unicode forms."""

import re
import unicodedata
from itertools import accumulate

_LOOK_ALIKES = str.maketrans(
    dict.fromkeys("‐‒–—−", "-") | dict.fromkeys("\u00ad\u200b\ufeff\ufe0f", "") | {"’": "'", "ς": "σ"}
)
_RAISED_AFTER_DIGIT = re.compile(r"(?<=\d)(?=[²³¹⁰⁴-⁹₀-₉¼-¾])")
_HASHTAG_OR_STRAY_STOP = re.compile(r"^#(?=[^\W\d_])|(?<=[^\W\d_]{2})[,;.]$")
# One separator between two words. At an edge or doubled it is part of the name: .net, a-, c--, __init__.
_SEPARATOR = re.compile(r"(?<=[^-_./ ])( [-/] |[-_./・ ])(?=[^-_./ ])")
_WHOLE_FLOAT = re.compile(r"^(-?\d+)\.0$")  # what pandas makes of a whole number, in a column with gaps
_SHORTEST_JOINED = 4


def fold(tag: str) -> str:
    """The tag in lower case, with one Unicode form and single spaces. Accents stay, and so does ß."""
    if not tag.isascii():
        tag = _RAISED_AFTER_DIGIT.sub("^", tag)  # or 10² would become 102
        tag = unicodedata.normalize("NFKC", tag).replace("İ", "i").lower().translate(_LOOK_ALIKES)
    return " ".join(tag.lower().split())


def words_of(tag: str) -> list[str]:
    """The folded tag, cut at separators. One between digits is no cut: 3.1, 3-1 and 31 differ."""
    first, *rest = _SEPARATOR.split(_HASHTAG_OR_STRAY_STOP.sub("", _WHOLE_FLOAT.sub(r"\1", fold(tag))))
    words = [first]
    for separator, word in zip(rest[::2], rest[1::2], strict=True):
        if words[-1][-1].isdigit() and word[0].isdigit():
            words[-1] += separator + word
        else:
            words.append(word)
    return words


def spelling_key(tag: str) -> str:
    """Equal for tags that are one name, differently typed."""
    words = words_of(tag)
    joined = "".join(words)
    # Joining can make another word of a short code (i/o, F-1) or of a prefix (re-sign, co-op).
    if (len(joined) < _SHORTEST_JOINED and joined.isascii()) or words[0] == "re" or words == ["co", "op"]:
        return " ".join(words)
    return joined


def cut_differently(a: str, b: str) -> bool:
    """Whether the same letters are split into other words, as in "experts exchange", "expert sex change"."""
    cuts_a, cuts_b = (set(accumulate(map(len, words_of(tag)))) for tag in (a, b))
    return not (cuts_a <= cuts_b or cuts_b <= cuts_a)
