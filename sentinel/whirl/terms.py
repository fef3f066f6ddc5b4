"""Text to terms: Porter stems, and pairs of characters where a script has no spaces."""

import re
import threading
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

import regex
import Stemmer

# Korean has spaces, but glues particles to its words.
UNSPACED = (
    r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}"
    r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]&&[\p{L}\p{Nl}]]"
)
WORD = regex.compile(
    rf"((?:{UNSPACED}\p{{M}}*)+)|([[\p{{L}}\p{{N}}]--{UNSPACED}]"
    rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]*)",
    regex.V1,
)
ASCII_WORD = re.compile("[a-z0-9]+")
CHARACTER = regex.compile(r"\P{M}\p{M}*")
IDEOGRAPH = regex.compile(r"\p{Han}")
# Accents and vowel points, which writers leave out at will. In Indic scripts marks are letters.
OPTIONAL_MARKS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Hebrew}\p{Arabic}])\p{M}+|[\p{Cf}--\u200b]|\u0640", regex.V1
)
UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
LONGEST_CACHED = 64
"""In characters. Longer chunks seldom repeat, and would fill the cache."""


class _Porter(threading.local):
    """A stemmer must not be shared between threads."""

    def __init__(self) -> None:
        self.stem: Callable[[str], str] = Stemmer.Stemmer("porter", 0).stemWord


_porter = _Porter()


def terms_of(text: str) -> list[str]:
    """The terms of `text` in order, with repeats. Case, accents and punctuation do not count."""
    terms: list[str] = []
    for chunk in text.split():
        terms += _cached_terms(chunk) if len(chunk) <= LONGEST_CACHED else _terms(chunk)
    return terms


def _terms(chunk: str) -> tuple[str, ...]:
    if chunk.isascii():
        return tuple(map(_stem, ASCII_WORD.findall(chunk.lower())))
    terms: list[str] = []
    for unspaced, word in WORD.findall(_fold(chunk)):
        terms += _character_terms(unspaced) if unspaced else [_stem(word)]
    return tuple(terms)


_cached_terms = lru_cache(maxsize=1 << 16)(_terms)
forget_stems = _cached_terms.cache_clear


def _stem(word: str) -> str:
    # Porter's own program spares short words: the rules would make "s" empty and "us" "u".
    return _porter.stem(word) if len(word) > 2 else word


def _fold(chunk: str) -> str:
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", chunk).casefold())
    return unicodedata.normalize("NFC", OPTIONAL_MARKS.sub("", decomposed)).translate(UNDECOMPOSED)


def _character_terms(run: str) -> list[str]:
    """Each pair of neighbours, and each ideograph, since one alone can be a word."""
    characters: list[str] = CHARACTER.findall(run)
    if len(characters) == 1:
        return characters
    return [first + second for first, second in pairwise(characters)] + IDEOGRAPH.findall(run)
