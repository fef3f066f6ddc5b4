"""The difference between two texts, cut so that it is in view however long they are."""

import re
from typing import Literal

from rapidfuzz.distance import Indel, Prefix

Piece = tuple[Literal["same", "del", "ins"], str]

SHORT_VALUE = 40
"""Up to this many characters, both values are shown whole."""
CONTEXT = 40
"""Characters that are shown on each side of a difference."""
LONGEST_PIECE, MOST_PIECES = 300, 40
MOST_WORDS = 10_000
"""Aligning takes time by the square of the length. What follows is compared as one word."""
WORD = re.compile(r"\d+(?:[.,:]\d+)*|\w{1,30}|.", re.DOTALL)


def difference(old: str, new: str) -> list[Piece]:
    """The words that went and came, with a little of the text around them."""
    if max(len(old), len(new)) <= SHORT_VALUE:
        return [("del", old), ("ins", new)]
    before, after = _words(old, new)
    pieces: list[Piece] = []
    went = came = ""
    steps = list(Indel.opcodes(before, after))
    for number, step in enumerate(steps):
        was = "".join(before[step.src_start : step.src_end])
        is_first, is_last = number == 0, number == len(steps) - 1
        # A space that two rewritten sentences share would cut them into single words.
        if step.tag != "equal" or (len(was) == 1 and not (is_first or is_last)):
            went, came = went + was, came + "".join(after[step.dest_start : step.dest_end])
            continue
        same = _cut(was, 0 if is_first else CONTEXT, 0 if is_last else CONTEXT)
        pieces += [("del", _cut(went)), ("ins", _cut(came)), ("same", same)]
        went = came = ""
    pieces = [each for each in (*pieces, ("del", _cut(went)), ("ins", _cut(came))) if each[1]]
    return [*pieces[:MOST_PIECES], ("same", " …")] if pieces[MOST_PIECES:] else pieces


def _words(old: str, new: str) -> tuple[list[str], list[str]]:
    """Of each text. What both start with counts as one word, and so does what is past the limit."""
    both = WORD.findall(old), WORD.findall(new)
    start = Prefix.similarity(*both)
    stop = start + MOST_WORDS
    before, after = (["".join(w[:start]), *w[start:stop], "".join(w[stop:])] for w in both)
    return before, after


def _cut(text: str, head: int = LONGEST_PIECE // 2, tail: int = LONGEST_PIECE // 2) -> str:
    return text if len(text) <= head + tail + 1 else f"{text[:head]}…{text[len(text) - tail :]}"
