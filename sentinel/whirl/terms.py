"""Text to terms: Porter stems, and pairs of characters where a script has no spaces."""

import unicodedata
from functools import lru_cache
from itertools import chain, pairwise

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
CHARACTER = regex.compile(r"\P{M}\p{M}*")
IDEOGRAPH = regex.compile(r"\p{Han}")
# Accents and vowel points, which writers leave out at will. In Indic scripts marks are letters.
OPTIONAL_MARKS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Hebrew}\p{Arabic}])\p{M}+|[\p{Cf}--\u200b]|\u0640", regex.V1
)
UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
LONGEST_CACHED = 64


def terms_of(text: str) -> list[str]:
    """The terms of `text` in order, with repeats. Case, accents and punctuation do not count."""
    return list(
        chain.from_iterable(
            [
                _cached_terms(chunk) if len(chunk) <= LONGEST_CACHED else _terms(chunk)
                for chunk in text.split()
            ]
        )
    )


def _terms(chunk: str) -> tuple[str, ...]:
    # A stemmer must not be shared between threads, and one without a cache is cheap to make.
    stemmer = Stemmer.Stemmer("porter", 0)
    terms: list[str] = []
    for unspaced, word in WORD.findall(_fold(chunk)):
        if unspaced:
            terms += _character_terms(unspaced)
        else:
            # Porter's own program spares short words: the rules would make "s" empty and "us" "u".
            terms.append(stemmer.stemWord(word) if len(word) > 2 else word)
    return tuple(terms)


_cached_terms = lru_cache(maxsize=1 << 16)(_terms)


def _fold(chunk: str) -> str:
    if chunk.isascii():
        return chunk.lower()
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", chunk).casefold())
    return unicodedata.normalize("NFC", OPTIONAL_MARKS.sub("", decomposed)).translate(UNDECOMPOSED)


def _character_terms(run: str) -> list[str]:
    """Each pair of neighbours, and each ideograph, since one alone can be a word."""
    characters: list[str] = CHARACTER.findall(run)
    if len(characters) == 1:
        return characters
    return [first + second for first, second in pairwise(characters)] + IDEOGRAPH.findall(run)
