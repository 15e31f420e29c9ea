"""Tags gathered into labels, by spelling and by the user's rules."""

from collections import defaultdict
from collections.abc import Mapping

from lablda_core.labels.rules import Patterns, Rule, quoted
from lablda_core.labels.spelling import cut_differently, spelling_key

SPELLING = "case or separators"

# A tag is compared with this many spellings of its key, which bounds the work on generated codes.
_SPELLINGS_COMPARED = 20


class Groups:
    """Disjoint sets of tags, each led by its most frequent one. No chain of joins breaks a keep-apart.

    Names that only the rules mention are tags with no documents, so the rules hold for later data too.
    """

    def __init__(self, documents: Mapping[str, int], rules: list[Rule], merge_spellings: bool) -> None:
        self.documents = {name: 0 for rule in rules for name in rule.names} | dict(documents)
        self.tags = sorted(self.documents, key=lambda tag: (-self.documents[tag], tag))
        self._reasons: dict[str, str] = {}
        self.patterns = [pattern for rule in rules for pattern in rule.patterns]
        self.ruled_keys = {
            spelling_key(name) for rule in rules if rule.verb != "keep apart" for name in rule.names
        }
        self._rules = rules
        self._rank = {tag: rank for rank, tag in enumerate(self.tags)}
        self._parent = {tag: tag for tag in self.tags}
        self._apart: dict[str, set[int]] = defaultdict(set)  # leader -> lines that keep it from others
        self._renames: dict[str, Rule] = {}  # by leader
        for rule in self._with_verb("keep apart"):
            for name in rule.names:
                self._apart[name].add(rule.line)
        self._join_spellings(merge_spellings)
        self._usual_spelling = {tag: self.leader(tag) for tag in self.tags}
        self._join_by_rules()

    def leader(self, tag: str) -> str:
        while (parent := self._parent[tag]) != tag:
            self._parent[tag] = self._parent[parent]
            tag = parent
        return tag

    def name(self, tag: str) -> str:
        """What the tag's label is called: its most frequent spelling, unless a rule renames it."""
        leader = self.leader(tag)
        return self._renames[leader].names[1] if leader in self._renames else leader

    def reason(self, tag: str) -> str | None:
        """Why the tag joined its label. "APIs" is under "api" for the same reason as "apis" is."""
        return self._reasons.get(self._usual_spelling[tag]) or self._reasons.get(tag)

    def line_against(self, a: str, b: str) -> int | None:
        """The line of a rule that forbids joining two groups: a keep-apart, or a name for each."""
        a, b = self.leader(a), self.leader(b)
        if a == b:
            return None
        if a in self._renames and b in self._renames and self.name(a) != self.name(b):
            return self._renames[a].line
        return min(self._apart[a] & self._apart[b], default=None)

    def join(self, a: str, b: str, reason: str) -> bool:
        """Make one label of two, unless a rule forbids it."""
        if self.line_against(a, b):
            return False
        leader, follower = sorted((self.leader(a), self.leader(b)), key=self._rank.__getitem__)
        if leader != follower:
            self._parent[follower] = leader
            self._apart[leader] |= self._apart.pop(follower, set())
            if follower in self._renames:
                self._renames[leader] = self._renames.pop(follower)
            self._reasons[follower] = reason
        return True

    def dropped(self) -> set[str]:
        """A rule that names a label drops it whole. A pattern that fits one spelling drops only that."""
        named = {self.leader(name) for rule in self._with_verb("drop") for name in rule.names}
        patterns = Patterns(self.patterns)
        return {
            tag
            for tag in self.tags
            if self.leader(tag) in named or patterns.match(tag) or patterns.match(self.name(tag))
        }

    def unmatched(self) -> list[str]:
        """What the rules mention and the documents lack: most often a slip of the keyboard."""
        seen = [tag for tag in self.tags if self.documents[tag]] if self._rules else []
        keys = {spelling_key(tag) for tag in seen}
        keys |= {spelling_key(rule.names[1]) for rule in self._with_verb("rename")}
        missing = []
        for rule in self._rules:
            names = [quoted(name) for name in rule.names if spelling_key(name) not in keys]
            names += [
                repr(pattern) for pattern in rule.patterns if not any(map(Patterns([pattern]).match, seen))
            ]
            missing += [f"line {rule.line}: {name}" for name in names]
        return missing

    def _with_verb(self, verb: str) -> list[Rule]:
        return [rule for rule in self._rules if rule.verb == verb]

    def _join_spellings(self, everywhere: bool) -> None:
        spellings: dict[str, list[str]] = defaultdict(list)
        for tag in self.tags:
            key = spelling_key(tag)
            if not everywhere and key not in self.ruled_keys:
                continue
            earlier = spellings[key]
            clashing = {self.leader(other) for other in earlier if cut_differently(tag, other)}
            for other in earlier:
                if self.leader(other) not in clashing and self.join(other, tag, SPELLING):
                    break
            if len(earlier) < _SPELLINGS_COMPARED:
                earlier.append(tag)

    def _join_by_rules(self) -> None:
        for rule in self._with_verb("merge") + self._with_verb("rename"):
            first, *others = rule.names
            for other in others:
                if line := self.line_against(first, other):
                    raise rule.fault(
                        f"line {line} keeps {first!r} and {other!r} apart; remove one of the two"
                    )
                self.join(first, other, f"rule on line {rule.line}")
            if rule.verb == "rename":
                earlier = self._renames.setdefault(self.leader(first), rule)
                if earlier.names[1] != rule.names[1]:
                    raise rule.fault(f"line {earlier.line} already names this label {earlier.names[1]!r}")
