"""Pairs the records of two checks, so that each can be compared with its own past."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, cached_property

from sentinel.detect.field_profile import Profile
from sentinel.extract.text import match_key
from sentinel.model import Row

DISTINCTIVE = 0.8
"""The share of records that a field must tell apart to stand in for a key."""
MOSTLY_DIGITS = 0.9
"""Such values are quantities or positions, which recur by chance."""
SAME_LIST = 0.4
"""The share of the old records whose return shows that this is the same list."""
FEWEST_TELLING = 3
"""One or two known records may turn up in any longer list."""
BY_CHANCE, MANY = 0.2, 50
"""A smaller share of the records, or of fifty, may be other records with the same names."""

Key = tuple[str, ...]


class Join:
    """The old and new rows with the same `key`, or else the same most distinctive value."""

    def __init__(
        self, old: Sequence[Row], new: Sequence[Row], key: Key = (), title: str = ""
    ) -> None:
        self._old, self._new, self._title = old, new, title
        declared = [key] if key and old and set(key) <= old[0].keys() else []
        self._values: dict[str, list[tuple[str, str]]] = {}
        self.key, self.numbers = self._best_of(declared or self._likely_keys())
        """`numbers` leads from the number of a new row to that of its old one."""
        self.pairs = [(old[was], new[now]) for now, was in self.numbers.items()]

    def _best_of(self, keys: Sequence[Key]) -> tuple[Key, dict[int, int]]:
        best: tuple[Key, dict[int, int]] = ((), {})
        for key in keys:
            numbers = self._numbers(key)
            # A lesser field, such as a town, pairs different records unless more of them agrees.
            if not best[0] or (len(numbers) > len(best[1]) and self._agree_beyond(key, numbers)):
                best = key, numbers
            if len(best[1]) == min(len(self._old), len(self._new)):
                break
        return best

    @cached_property
    def profiles(self) -> dict[str, Profile]:
        """Of the old rows."""
        return {name: Profile(self._old, name) for name in (self._old[0] if self._old else ())}

    @cached_property
    def names(self) -> list[str]:
        """The fields that tell records apart by their words, most telling first."""
        profiles = self.profiles
        return sorted(
            (name for name, each in profiles.items() if _is_name(each)),
            key=lambda name: (
                profiles[name].values[0] not in self._title,
                -len(profiles[name].distinct),
            ),
        )

    def _likely_keys(self) -> list[Key]:
        # Any value of a single record is distinctive, even "In stock".
        if len(self._old) == 1:
            return [(name,) for name in self.names[:1]]
        links = (name for name, profile in self.profiles.items() if _is_link(profile))
        return [(name,) for name in (*self.names[:2], *links)]

    def _numbers(self, key: Key) -> dict[int, int]:
        key_of = cache(match_key)  # Most values are on both sides.
        old, new = _unique(self._old, key, key_of), _unique(self._new, key, key_of)
        return {number: old[value] for value, number in new.items() if value in old}

    def _agree_beyond(self, key: Key, numbers: dict[int, int]) -> bool:
        pairs = [(self._old[was], self._new[now]) for now, was in numbers.items()]
        same = [old[n] == new[n] for old, new in pairs for n in old if n not in key and old[n]]
        return 2 * sum(same) >= len(same)

    @property
    def same_list(self) -> bool:
        count = len(self.pairs)
        telling = count >= min(FEWEST_TELLING, SAME_LIST * len(self._new))
        return count > 0 and telling and count >= SAME_LIST * len(self._old)

    @cached_property
    def gone(self) -> list[Row]:
        """The old rows that have no new one."""
        kept = set(self.numbers.values())
        return [row for number, row in enumerate(self._old) if number not in kept]

    def values(self, name: str) -> list[tuple[str, str]]:
        """The old and new value of each joined record that has both."""
        if name not in self._values:
            by_chance = len(self.pairs) < BY_CHANCE * min(len(self._old), len(self._new), MANY)
            pairs = [] if by_chance else self.pairs
            self._values[name] = [
                (was, now) for old, new in pairs if (was := old[name]) and (now := new[name])
            ]
        return self._values[name]

    def share(self, name: str, alike: Callable[[str, str], bool]) -> float | None:
        """How many joined records kept their value. None if there are none to ask."""
        values = self.values(name)
        kept = sum(was == now or alike(was, now) for was, now in values)
        return kept / len(values) if values else None


def _is_name(profile: Profile) -> bool:
    if len(profile.values) > profile.filled:
        return False
    if len(profile.distinct) < max(1, DISTINCTIVE * profile.count):
        return False
    return profile.kind == "text" and profile.digit_share < MOSTLY_DIGITS


def _is_link(profile: Profile) -> bool:
    single, distinct = len(profile.values) == profile.filled, len(profile.distinct)
    return single and distinct >= DISTINCTIVE * profile.count and profile.kind == "link"


def _unique(rows: Sequence[Row], key: Key, key_of: Callable[[str | None], str]) -> dict[Key, int]:
    columns = (map(key_of, [row[name] for row in rows]) for name in key)
    values = list(zip(*columns, strict=True))
    counts = Counter(values)
    return {value: n for n, value in enumerate(values) if counts[value] == 1 and any(value)}
