"""Sets a candidate's records and wrapper beside the last good ones."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from difflib import ndiff
from itertools import takewhile
from operator import eq
from os.path import commonprefix
from typing import Literal

from sentinel.config import wrapper_toml
from sentinel.model import Record, Single, Value, Wrapper, hashable

Kind = Literal["same", "changed", "unrelated"]

FIRST_PAIRS, FURTHER_PAIRS = 60, 500
"""As many rows as a person will look through, and as many as a browser draws at once."""
WIDER_ABOVE = (12, 26, 50)
"""The mean lengths of a field's values at which its column gets another share."""
MOST_WIDTH_SIDE_BY_SIDE = 5
"""In shares. More would not fit half of a laptop's screen."""
CONTEXT, LONGEST_LINK, LONGEST_CELL = 20, 45, 110
MOST_MEMBERS = 6
"""Of a list, in one cell."""
LINK = re.compile(r"(https?://[^/\s]+/)(\S+)")


@dataclass(frozen=True)
class Pair:
    """A last good record and a new one, shown in one row."""

    kind: Kind
    old: Record | None
    new: Record | None
    lacks: tuple[str, ...] = ()
    """The fields that are empty in the new record, where a value is expected."""

    def excerpt(self, record: Record, name: str) -> Value:
        """A value of either record, cut to fit a cell. The cut never hides the first change."""
        value = record.get(name)
        if isinstance(value, list):
            return self._members(value, name)
        if not isinstance(value, str):
            return value
        both = [str(each.get(name) or "") for each in (self.old, self.new) if each]
        if self.kind == "changed" and both[0] != both[1]:
            start = len(commonprefix(both)) - CONTEXT
            value = f"…{value[start:]}" if start > CONTEXT else value
        elif len(value) > LONGEST_LINK and (link := LINK.fullmatch(value)):
            value = f"{link[1]}…{link[2][-CONTEXT:]}" if len(link[2]) > CONTEXT else value
        return value if len(value) <= LONGEST_CELL else f"{value[:LONGEST_CELL]}…"

    def _members(self, members: list[Single], name: str) -> list[Single]:
        old, new = (each.get(name) if each else None for each in (self.old, self.new))
        start = 0
        if (
            self.kind == "changed"
            and isinstance(old, list)
            and isinstance(new, list)
            and old != new
        ):
            same = len(list(takewhile(bool, map(eq, old, new))))
            start = same - 1 if same >= MOST_MEMBERS else 0
        shown: list[Single] = [
            f"{each[:LONGEST_CELL]}…" if isinstance(each, str) and each[LONGEST_CELL:] else each
            for each in members[start : start + MOST_MEMBERS]
        ]
        more = len(members) - start - len(shown)
        return [*["…"] * (start > 0), *shown, *[f"and {more} more"] * (more > 0)]


@dataclass(frozen=True)
class RecordComparison:
    """A candidate's records beside the last good ones, ready to show."""

    fields: tuple[str, ...]
    widths: dict[str, int]
    """Each field's share of a row, from 1 to 4."""
    pairs: list[Pair]
    """Those to show."""
    stop: int
    """Where the next ones start."""
    left_out: int
    lacking: dict[str, int]
    """For each field, how many records lack a value that is expected."""
    same: int
    changed: int
    added: int
    removed: int

    @property
    def stacked(self) -> bool:
        """Too wide to stand side by side, so each new record goes below its old one."""
        return sum(self.widths.values()) > MOST_WIDTH_SIDE_BY_SIDE


def compare(
    old: Sequence[Record], new: Sequence[Record], key: Sequence[str] = (), start: int = 0
) -> RecordComparison:
    """Pair the records, and give the pairs from `start` on. Those with no partner share rows."""
    partners = _partners(old, new, key)
    taken = set(partners.values())
    gone = (record for place, record in enumerate(old) if place not in taken)
    pairs = [
        Pair("same" if old[partners[place]] == record else "changed", old[partners[place]], record)
        if place in partners
        else Pair("unrelated", next(gone, None), record)
        for place, record in enumerate(new)
    ]
    pairs += [Pair("unrelated", record, None) for record in gone]
    kinds = Counter(pair.kind for pair in pairs)
    pairs = _telling_first(_with_gaps(pairs, old, new))
    stop = min(len(pairs), start + (FURTHER_PAIRS if start else FIRST_PAIRS))
    fields = tuple(dict.fromkeys(name for record in (*new[:1], *old[:1]) for name in record))
    return RecordComparison(
        fields,
        {name: _width(name, pairs[:FIRST_PAIRS]) for name in fields},
        pairs[start:stop],
        stop,
        len(pairs) - stop,
        Counter(name for pair in pairs for name in pair.lacks),
        kinds["same"],
        kinds["changed"],
        len(new) - len(partners),
        len(old) - len(partners),
    )


def wrapper_diff(old: Wrapper | None, new: Wrapper) -> list[tuple[str, str]]:
    """Each line of TOML, with "+", "-" or " "."""
    after = wrapper_toml(new).splitlines()
    before = wrapper_toml(old).splitlines() if old else after
    return [(line[0], line[2:]) for line in ndiff(before, after) if line[0] != "?"]


def _partners(old: Sequence[Record], new: Sequence[Record], key: Sequence[str]) -> dict[int, int]:
    """For places in `new`, those in `old`: by content, by key, then by any value that is unique."""
    names = list(old[0]) if old else []
    # A price can be unique and still pair strangers, so the field with the longest values leads.
    by_length = sorted(names, key=lambda name: -sum(len(str(r.get(name) or "")) for r in old))
    rounds = [(names, False), (list(key), False), *(([name], True) for name in by_length)]
    partners: dict[int, int] = {}
    for fields, only_unique in rounds:
        taken = set(partners.values())
        holders: dict[tuple[Hashable, ...], list[int]] = defaultdict(list)
        for place, record in reversed(list(enumerate(old))):
            holders[_values(record, fields)].append(place)
        for values, places in holders.items():
            telling = any(v not in (None, ()) for v in values) and not (
                only_unique and len(places) > 1
            )
            places[:] = [place for place in places if telling and place not in taken]
        for place, record in enumerate(new):
            if place not in partners and (free := holders.get(_values(record, fields))):
                partners[place] = free.pop()
    return partners


def _values(record: Record, names: Sequence[str]) -> tuple[Hashable, ...]:
    return tuple(hashable(record.get(name)) for name in names)


def _width(name: str, pairs: Sequence[Pair]) -> int:
    values = [p.excerpt(record, name) for p in pairs for record in (p.old, p.new) if record]
    usual = sum(len(str(value or "")) for value in values) / (len(values) or 1)
    return 1 + sum(usual > length for length in WIDER_ABOVE)


def _with_gaps(pairs: list[Pair], old: Sequence[Record], new: Sequence[Record]) -> list[Pair]:
    """A value is expected where its record had one. In a new record, where most others have."""
    usual = {
        name
        for records in (old, new)
        for name in (records[0] if records else ())
        if 2 * sum(_is_filled(each, name) for each in records) > len(records)
    }

    def is_expected(pair: Pair, name: str) -> bool:
        known = pair.old if pair.kind != "unrelated" else None
        return _is_filled(known, name) if known and name in known else name in usual

    def gaps(pair: Pair) -> tuple[str, ...]:
        record = pair.new or {}
        return tuple(n for n in record if not _is_filled(record, n) and is_expected(pair, n))

    return [replace(pair, lacks=lacks) if (lacks := gaps(pair)) else pair for pair in pairs]


def _is_filled(record: Record, name: str) -> bool:
    return record.get(name) not in (None, "", [])


def _telling_first(pairs: list[Pair]) -> list[Pair]:
    """Those with a gap come first. In a long list, other differences follow."""
    is_long = len(pairs) > FIRST_PAIRS
    return sorted(pairs, key=lambda pair: (not pair.lacks, is_long and pair.kind == "same"))
