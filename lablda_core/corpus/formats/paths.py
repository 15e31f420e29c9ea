"""The one function that lablda adds to JMESPath, which cannot itself descend to any depth."""

from typing import Any

import jmespath
from jmespath.functions import Functions, signature


class _Functions(Functions):
    @signature({"types": []}, {"types": ["string"]})
    def _func_all_under(self, value: Any, key: str) -> list[str]:
        """Every string under `key` in a tree, such as Jira's rich text; or the value, if that is a string."""
        return [value] if isinstance(value, str) else _strings_under(key, value)


def _strings_under(key: str, tree: Any) -> list[str]:
    if isinstance(tree, dict) and isinstance(tree.get(key), str):
        return [tree[key]]
    branches = tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ()
    return [text for branch in branches for text in _strings_under(key, branch)]


OPTIONS = jmespath.Options(custom_functions=_Functions())
