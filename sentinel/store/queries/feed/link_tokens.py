"""The parts of links that are new at each fetch, such as a session's id. They are no change."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from functools import partial

from sentinel.model import Record, Single, Value

LINK = re.compile(r"""https?://[^\s"'<>]+""")
PART = re.compile(
    r"(?:[?&;]|&amp;)(?P<name>[\w.~%\[\]-]+)=(?P<value>[^?&;#]*)|(?<!/)/(?P<step>[^/?;#]+)"
)
SESSION = re.compile(r"\w*sess(?:ion)?_?(?:id|key|token)|cfid|cftoken|oscsid|zenid", re.IGNORECASE)
MAY_HAVE_SESSION = re.compile(r"[=(]")
COOKIELESS_SESSION = re.compile(r"\((?:[A-Z]\(\w+\))+\)")
"""How ASP.NET writes a session into the path."""
TOKEN_NAME = re.compile(
    r"_|t|ts|cb|sid|rand(?:om)?|session|.*(?:token|nonce|csrf|xsrf|signature|timestamp|expires).*"
    r"|sig|x-(?:amz|goog)-.*",
    re.IGNORECASE,
)
RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w%=+.~-]{6,}|\d{10,}|[A-Za-z]{16,}")
SLUG = re.compile(r"[a-z\d]+(?:[-_][a-z]+)+[-_\d]*|.*\.[a-z]{2,4}|[A-Za-z]+[-_]?\d{1,4}")

Token = tuple[str, str]
"""A field, and the name of a parameter or the number of a step in its links."""


def changing_tokens(before: Sequence[Record], after: Sequence[Record]) -> set[Token]:
    """The parts of which no value has come back, and which do not say what a link leads to."""
    old_links, new_links = _links(before), _links(after)
    if set(new_links) <= set(old_links):
        return set()
    old, new = _values(old_links), _values(new_links)
    found = {
        token
        for token in old.keys() & new.keys()
        if old[token].keys().isdisjoint(new[token]) and _may_be_token(token[1], new[token])
    }
    # If the records cannot be told apart without a part, it is their identifier.
    telling = {token for token in found if len(new[token]) > 1}
    kept, bare = (len({repr(without(r, each)) for r in after}) for each in (found - telling, found))
    return found if bare == kept else found - telling


def _may_be_token(name: str, values: Counter[str]) -> bool:
    if TOKEN_NAME.fullmatch(name):
        return True
    random = all(RANDOM.fullmatch(value) and not SLUG.fullmatch(value) for value in values)
    # One link proves nothing, and a step of its own in each link is the name of a new file.
    return random and values.total() > 1 and (len(values) == 1 or not name.isdigit())


def without(record: Record, tokens: Set[Token]) -> Record:
    """The record with these parts, and any session's id, cut from its links."""

    def cut(field: str, found: re.Match[str]) -> str:
        link = found[0]
        if not (tokens or MAY_HAVE_SESSION.search(link)):
            return link.replace("?", "&")
        for name, value, part in reversed(list(_parts(link))):
            is_session = SESSION.fullmatch(name) or COOKIELESS_SESSION.fullmatch(value)
            if (field, name) in tokens or (is_session and _is_no_meeting(value, part)):
                link = link[: part.start()] + link[part.end() :]
        return link.replace("?", "&")

    return {
        field: _each_text(value, partial(LINK.sub, partial(cut, field)))
        for field, value in record.items()
    }


def _is_no_meeting(value: str, part: re.Match[str]) -> bool:
    """A parliament's `session_id=12` says what the link leads to."""
    return part[0][0] == ";" or not value.isdigit() or part["name"].lower().startswith("cf")


def _each_text(value: Value, change: Callable[[str], str]) -> Value:
    def changed(single: Single) -> Single:
        return change(single) if isinstance(single, str) and "://" in single else single

    return list(map(changed, value)) if isinstance(value, list) else changed(value)


def _links(records: Sequence[Record]) -> list[tuple[str, str]]:
    """Each link, with its field."""
    return [
        (field, link)
        for record in records
        for field, value in record.items()
        for text in (value if isinstance(value, list) else [value])
        if isinstance(text, str) and "://" in text
        for link in LINK.findall(text)
    ]


def _values(links: Sequence[tuple[str, str]]) -> dict[Token, Counter[str]]:
    found: dict[Token, Counter[str]] = defaultdict(Counter)
    for field, link in links:
        for name, value, _ in _parts(link):
            found[field, name][value] += 1
    return found


def _parts(link: str) -> Iterator[tuple[str, str, re.Match[str]]]:
    for number, part in enumerate(PART.finditer(link, link.index("//") + 2)):
        yield part["name"] or str(number), part["step"] or part["value"], part
