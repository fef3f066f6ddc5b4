"""Recognises what sites say in many languages. The words are in phrases.toml."""

import re
import tomllib
from importlib.resources import files

from sentinel.extract.text import match_key

_WRITTEN = tomllib.loads(files(__package__).joinpath("phrases.toml").read_text(encoding="utf-8"))
BLOCK, LOGIN, OUTAGE, EMPTY, NEGATION, LOADING, SET_APART, SUGGESTED, CALENDAR = (
    re.compile(_WRITTEN[name], re.IGNORECASE | re.VERBOSE)
    for name in "block login outage empty negation loading set_apart suggested calendar".split()  # noqa: SIM905
)
LONGEST_NOTICE = 200
STEM = 5
WORD = re.compile(r"[^\W\d]{4,}")
NUMBER = re.compile(r"\d+(?:st|nd|rd|th)?")


def reads_as_trouble(text: str) -> bool:
    """Whether a short text speaks of an error, a block or a login."""
    return len(text) <= LONGEST_NOTICE and any(p.search(text) for p in (BLOCK, LOGIN, OUTAGE))


def reads_as_notice(text: str) -> bool:
    return reads_as_trouble(text) or (len(text) <= LONGEST_NOTICE and bool(EMPTY.search(text)))


def wording_of(text: str) -> str:
    """What stays of a heading or a label when its dates and counts move on."""
    # "Today" and "Yesterday" as whole labels name two different things.
    if text.casefold() in ("today", "tomorrow", "yesterday"):
        return text.casefold()
    return match_key(NUMBER.sub("", CALENDAR.sub("", text)))


def is_same_wording(old: str, new: str) -> bool:
    """Whether one is the other, or the other with some words added."""
    if old == new or wording_of(old) == wording_of(new):
        return True
    fewer, more = sorted(({*filter(None, map(wording_of, t.split()))} for t in (old, new)), key=len)
    return bool(fewer) and fewer <= more


def share_a_word(one: str, other: str) -> bool:
    """Endings do not count."""
    stems = [{word[:STEM] for word in WORD.findall(text.casefold())} for text in (one, other)]
    return not stems[0].isdisjoint(stems[1])


def is_abbreviation(one: str, other: str) -> bool:
    """Whether, word by word, one begins the other."""
    words = [[key for word in text.split() if (key := match_key(word))] for text in (one, other)]
    pairs = zip(*words, strict=False)
    return len(words[0]) == len(words[1]) > 0 and all(
        a.startswith(b) or b.startswith(a) for a, b in pairs
    )
