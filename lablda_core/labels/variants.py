"""Names that may mean the same. A name is never proof: `merging` asks the documents too."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import OSA

from lablda_core.labels.spelling import spelling_key, words_of

# Words that mean something else without their s, often within one field, where content cannot tell.
_NOT_PLURAL = frozenset(
    """aids arms arts blues customs damages futures glasses goods grounds
    humanities imaps ldaps manners means minutes nats news odds pandas papers premises proceedings quarters
    rails remains requests rights sales savings securities sheets shorts species spirits teams
    terms times waters windows woods works""".split()  # noqa: SIM905
)
_NOT_A_PLURAL_ENDING = re.compile(r"(?:ss|js|(?<!top)(?<!metr)(?<!com)ics)$")
_BRITISH = [
    (re.compile(r"(?<=[a-z]{3}[iy])s(?=e|ing|ation|able)"), "z"),
    (re.compile(r"(?<=[a-z]{3})our"), "or"),
    (re.compile(r"(cent|met|lit|fib|theat)re"), r"\1er"),
    (re.compile(r"(?<=[a-z]{3}[ae])ll(?=ing|ed|er)"), "l"),
    (re.compile(r"(?<=alog)ue"), ""),
    (re.compile(r"(licen|defen|offen)ce"), r"\1se"),
    (re.compile(r"ae(?=m|diatr|sthe|ol)"), "e"),
]
_MINOR_WORDS = frozenset({"a", "and", "&", "as", "for", "in", "of", "on", "the", "to"})
_SHORTEST_MISTYPED = 7


class Variant(NamedTuple):
    a: str
    b: str
    kind: str


def name_variants(labels: Sequence[str]) -> Iterator[Variant]:
    """Plurals, British spellings, lost accents and acronyms, each found by looking up a derived name."""
    keys = {label: spelling_key(label) for label in labels}
    by_key = {key: label for label, key in reversed(keys.items())}
    claims: dict[tuple[str, str], list[str]] = defaultdict(list)
    for label, key in keys.items():
        for kind, derived in _derived_keys(label, key):
            if derived != key and derived in by_key:
                claims[by_key[derived], kind].append(label)
    for (plain, kind), claimants in claims.items():
        # "cote" may be côte or côté, and "ssl" may stand for two things.
        doubtful = len(claimants) > 1 and kind in ("accents", "acronym")
        yield from (Variant(plain, label, f"possible {kind}" if doubtful else kind) for label in claimants)


def is_typo(rare: str, common: str) -> bool:
    """One letter lost, added or swapped with its neighbour, inside a long word.

    A *replaced* letter, or one at a word's edge, too often makes a sibling: microeconomics and
    macroeconomics, sexual and asexual, silicon and silicone.
    """
    typed, meant = words_of(rare), words_of(common)
    changed = [(a, b) for a, b in zip(typed, meant, strict=False) if a != b]
    if len(typed) != len(meant) or len(changed) != 1:
        return False
    ((a, b),) = changed
    if not (_is_plain_word(a + b) and len(b) >= _SHORTEST_MISTYPED and OSA.distance(a, b) == 1):
        return False
    inside = a[:2] == b[:2] and a[-1] == b[-1] and not (a.startswith(b) or b.startswith(a))
    return inside and (len(a) != len(b) or sorted(a) == sorted(b))


def _derived_keys(label: str, key: str) -> Iterator[tuple[str, str]]:
    words = words_of(label)
    for singular in _singulars(label, words[-1]):
        yield "plural", spelling_key(" ".join([*words[:-1], singular]))

    american = key
    for pattern, replacement in _BRITISH:
        american = pattern.sub(replacement, american)
    yield "spelling", american

    if not key.isascii():
        # Only Latin letters end up as ASCII. In other scripts a mark makes another letter.
        bare = "".join(c for c in unicodedata.normalize("NFD", key) if not unicodedata.combining(c))
        if bare.isascii():
            yield "accents", bare

    if len(words) > 1 and _is_plain_word("".join(words).replace("&", "")):
        every, major = ("".join(w[0] for w in words if w not in skip) for skip in ((), _MINOR_WORDS))
        for initials in dict.fromkeys((every, major)):
            if len(initials) > 1:
                yield "acronym" if len(initials) > 2 else "possible acronym", initials


def _singulars(label: str, word: str) -> Iterator[str]:
    """What the label's last word may be the plural of. Not 1990s, k8s, iOS, https, news or physics."""
    if not (word.endswith("s") and len(word) > 3 and _is_plain_word(word)):
        return
    is_code = len(word) <= 5 and label.endswith("S")
    has_no_vowel = not re.search("[aeiouy]", word) and not re.search("[A-Z]s$", label)  # but PDFs
    if is_code or has_no_vowel or word in _NOT_PLURAL or _NOT_A_PLURAL_ENDING.search(word):
        return
    yield word[:-1]
    if re.search("..(?:[sxzo]|[cs]h)es$", word):
        yield word[:-2]
    if re.search("..ies$", word):
        yield word[:-3] + "y"


def _is_plain_word(text: str) -> bool:
    return text.isascii() and text.isalpha()
