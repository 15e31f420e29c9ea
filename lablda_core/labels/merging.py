"""Which candidates are merged, and which are only suggested. A wrong merge is worse than a missed one."""

from math import log1p

import polars as pl

from lablda_core.labels.candidates import READ_ALIKE_DOCUMENTS, Candidate
from lablda_core.labels.groups import Groups
from lablda_core.labels.plan import SUGGESTION_SCHEMA
from lablda_core.labels.rules import quoted
from lablda_core.labels.spelling import words_of

# The less a kind of name proves, the more alike the documents must read.
LIKENESS_NEEDED = {"spelling": 0.3, "plural": 0.5, "typo": 0.6, "accents": 0.7, "acronym": 0.7}
PHRASE_PLURAL_LIKENESS = 0.15  # "lightning talks" has one sense, where "chips" has several
CLASS_LIKENESS, CLASS_DOCUMENTS = 0.9, 10
CERTAINTY_NEEDED = 3
MAX_SHARED = 0.1
TYPO_RARITY = 5
ACRONYM_DOCUMENTS = 3

MAX_SUGGESTIONS = 200
UNLIKE, SOMEWHAT_ALIKE, MUCH_ALIKE = 0.1, 0.3, 0.8
_NAME_SCORES = {"possible acronym": 0.3, "near names": 0.2, "used together": 0.05, "read alike": 0.0}


def merge_variants(candidates: list[Candidate], groups: Groups, single_label: bool) -> None:
    """Join the candidates whose names and documents both agree."""
    placed = set()
    for candidate in candidates:
        # A label joins one larger label at most, so that a small one cannot bridge two subjects.
        if candidate.b not in placed and _is_safe(candidate, single_label):
            reason = f"{candidate.kind}, and the documents read {candidate.likeness:.0%} alike"
            if groups.join(candidate.a, candidate.b, reason):
                placed.add(candidate.b)


def suggest(candidates: list[Candidate], groups: Groups, dropped: set[str]) -> pl.DataFrame:
    """The candidates that are still apart and that no rule speaks against, best first."""
    rows: dict[frozenset[str], tuple[str, str, float, str, str]] = {}
    for candidate in sorted(filter(_is_plausible, candidates), key=_score, reverse=True):
        a, b = groups.name(candidate.a), groups.name(candidate.b)
        if a != b and not {a, b} & dropped and not groups.line_against(candidate.a, candidate.b):
            row = (a, b, _score(candidate), _evidence(candidate), f"merge: {quoted(a)}, {quoted(b)}")
            rows.setdefault(frozenset((a, b)), row)
        if len(rows) == MAX_SUGGESTIONS:
            break
    return pl.DataFrame(list(rows.values()), schema=SUGGESTION_SCHEMA, orient="row")


def _is_safe(pair: Candidate, single_label: bool) -> bool:
    if pair.kind not in LIKENESS_NEEDED or pair.certainty < CERTAINTY_NEEDED:
        return False
    if pair.kind != "spelling" and pair.shared > MAX_SHARED * pair.documents_b:
        return False  # whoever puts both on one document may mean two things
    if pair.kind == "typo" and pair.documents_b * TYPO_RARITY > pair.documents_a:
        return False
    if pair.kind == "acronym" and pair.documents_b < ACRONYM_DOCUMENTS:
        return False
    if single_label and pair.documents_b >= CLASS_DOCUMENTS:
        return pair.likeness >= CLASS_LIKENESS  # two classes in real use were probably chosen
    if pair.kind == "plural" and min(len(words_of(pair.a)), len(words_of(pair.b))) > 1:
        return pair.likeness >= PHRASE_PLURAL_LIKENESS
    return pair.likeness >= LIKENESS_NEEDED[pair.kind]


def _is_plausible(pair: Candidate) -> bool:
    if pair.kind == "read alike":
        return pair.likeness >= MUCH_ALIKE and pair.certainty >= CERTAINTY_NEEDED
    if pair.kind in ("near names", "possible acronym"):
        return pair.likeness >= SOMEWHAT_ALIKE or pair.shared > 0
    return True


def _score(pair: Candidate) -> float:
    """From 0 to 1: the name, the content as far as it is certain, and a little for the documents gained."""
    content = pair.likeness * min(pair.certainty / (2 * CERTAINTY_NEEDED), 1)
    gain = min(log1p(pair.documents_b) / log1p(50), 1)
    contradicted = pair.documents_b >= READ_ALIKE_DOCUMENTS and pair.likeness < UNLIKE
    name = _NAME_SCORES.get(pair.kind, 0.5) / (2 if contradicted else 1)
    return round(name + 0.35 * content + 0.15 * gain, 3)


def _evidence(pair: Candidate) -> str:
    both = f", {pair.shared:,} with both" if pair.shared else ""
    documents = f"{pair.documents_a:,} and {pair.documents_b:,} documents{both}"
    alike = f"; {pair.likeness:.0%} alike" if pair.documents_a > 1 else ""
    return f"{pair.kind}; {documents}{alike}"
