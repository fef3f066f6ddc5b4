"""The words in keys and column names, such as `caseNumber` and `CASE_NUMBER`."""

import re

WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
SYNONYMS = {
    "title": "name", "headline": "name", "link": "url", "uri": "url", "href": "url",
    "guid": "id", "uid": "id", "summary": "description", "creator": "author",
}  # fmt: skip
"""Mostly what RSS, Atom and JSON Feed call the same things."""
SHORTEST_STEM = 3


def words_of(keys: list[str]) -> set[str]:
    words = (word.casefold() for key in keys for word in WORD_BREAK.split(key) if word)
    return {SYNONYMS.get(word, word) for word in words}


def is_within(few: set[str], more: set[str]) -> bool:
    """Endings do not count, so `pub` is `published`."""

    def is_alike(one: str, other: str) -> bool:
        short, long = sorted((one, other), key=len)
        return one == other or (len(short) >= SHORTEST_STEM and long.startswith(short))

    return all(any(is_alike(word, other) for other in more) for word in few)
