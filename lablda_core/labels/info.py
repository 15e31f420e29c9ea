"""What the user says of a label: a name to show, a description, and a broader label."""

import re
from collections import Counter
from typing import NamedTuple

from lablda_core.errors import InputError

_DEEPEST = 50
_CODE = re.compile(r"[\d.-]+|<?\w+://\S+")


class LabelInfo(NamedTuple):
    name: str | None = None
    description: str | None = None
    broader: str | None = None


def ancestors(label: str, info: dict[str, LabelInfo]) -> list[str]:
    chain = [label]
    while broader := info.get(chain[-1], LabelInfo()).broader:
        if broader in chain or len(chain) > _DEEPEST:
            raise InputError(
                f"In --label-info, the labels above {label!r} run in a circle, or past {_DEEPEST} steps."
            )
        chain.append(broader)
    return chain[1:]


def in_words(name: str) -> str:
    """A name as a text would say it. A number or an address is a code, and says nothing."""
    return "" if _CODE.fullmatch(name) else re.sub(r"[-_./]+", " ", name)


def described(label: str, info: LabelInfo) -> str:
    return ". ".join(filter(None, [in_words(info.name or label), info.description]))


def labels_by_name(info: dict[str, LabelInfo]) -> dict[str, str]:
    """The reverse of `shown_names`."""
    return dict(zip(shown_names(list(info), info), info, strict=True))


def shown_names(labels: list[str], info: dict[str, LabelInfo]) -> list[str]:
    """Where two labels have one name, each is followed by its label."""
    names = [info.get(label, LabelInfo()).name or label for label in labels]
    uses = Counter(names)
    return [
        f"{name} ({label})" if uses[name] > 1 and name != label else name
        for name, label in zip(names, labels, strict=True)
    ]
