"""What the text of a JSONPath or an XPath says, without running it."""

import re

from sentinel.extract.formats.data_tree import PLAIN_KEYS
from sentinel.model import Field

SAYING_NOTHING = PLAIN_KEYS | {"alternate"}
"""In Atom, that is the `rel` of an entry's own link."""
XPATH_ITEM = re.compile(r"[\s(]*/")
QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
BRACKET = re.compile(rf"{QUOTED}|[\[\]]")
NAME = re.compile(rf"{QUOTED}|(?:[\w-]+:)?(@?[^\W\d][\w-]*)(\()?")
TESTED_NAME = re.compile(r"(?:@\.?|\[)[\w:-]+\s*(?==)")
BY_POSITION = re.compile(r"\[[\s\d:,-]+\]|\[[^'\"]*(?:position|last)\(\).*")


def is_path(item: str) -> bool:
    """Whether a wrapper's item is no CSS. A table's is empty."""
    return not item or item[0] == "$" or bool(XPATH_ITEM.match(item))


def split_filter(item: str) -> tuple[str, str]:
    """An item without the filter on its last step, and that filter, such as `[?@.open]`."""
    depth = start = 0
    for found in BRACKET.finditer(item):
        start = found.start() if found[0] == "[" and not depth else start
        depth += (found[0] == "[") - (found[0] == "]")
    last = item[start:] if start and item.endswith("]") else ""
    if item.startswith("$"):
        return (f"{item[:start]}[*]", last) if re.match(r"\[\s*\?", last) else (item, "")
    return (item[:start], last) if last and not BY_POSITION.fullmatch(last) else (item, "")


def keys_of(spec: Field) -> list[str]:
    """The keys that say what a field's value is, outermost first."""
    if spec.column:
        return [spec.column]
    # In `[?@.name=='price']`, it is the value that names.
    found = NAME.finditer(TESTED_NAME.sub("[", spec.path or ""))
    names = (each[1] or each[0][1:-1] for each in found if not each[2])
    return [name.lstrip("@") for name in names if name.lower() not in SAYING_NOTHING]
