"""A summary of one field's values, learned from them alone."""

import string
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from os.path import commonprefix
from statistics import median

from sentinel.detect.value_types import Kind, extension_of, kind_of, shape_of
from sentinel.extract.lists import SEPARATOR, members_of
from sentinel.model import Row
from sentinel.sampling import evenly

SAMPLE = 24
ASCII = (string.digits.encode(), string.ascii_letters.encode())


class Profile:
    def __init__(self, rows: Sequence[Row], name: str) -> None:
        self.count = len(rows)
        texts = [text for row in rows if (text := row.get(name))]
        self.filled = len(texts)
        self.values = members_of(SEPARATOR.join(texts))
        """Each member of a list is a value."""
        self.fill = self.filled / self.count if rows else 0.0
        self.sample = evenly(self.values, SAMPLE)

    @cached_property
    def distinct(self) -> frozenset[str]:
        return frozenset(self.values)

    @cached_property
    def kinds(self) -> Counter[Kind]:
        return Counter(map(kind_of, self.sample))

    @cached_property
    def kind(self) -> Kind | None:
        """The kind of nearly all values, if they have one."""
        return next((k for k, n in self.kinds.items() if n >= 0.9 * len(self.sample)), None)

    @cached_property
    def shapes(self) -> Counter[str]:
        return Counter(map(shape_of, self.sample))

    @cached_property
    def regular(self) -> bool:
        """Whether the values keep to a few shapes, as codes do and sentences do not."""
        return 4 * sum(count == 1 for count in self.shapes.values()) <= len(self.sample)

    @cached_property
    def length(self) -> float:
        return median(map(len, self.sample))

    @cached_property
    def digit_share(self) -> float:
        text = "".join(value[:60] for value in self.sample)
        if text.isascii():
            plain = text.encode()
            digits, letters = (len(plain) - len(plain.translate(None, each)) for each in ASCII)
        else:
            digits, letters = sum(map(str.isdigit, text)), sum(map(str.isalpha, text))
        return digits / max(1, digits + letters)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(" ".join(value[:200] for value in self.sample).casefold().split())

    @cached_property
    def prefix(self) -> str:
        """The words with which every value starts."""
        shared = commonprefix(self.sample) if len(set(self.sample)) > 1 else ""
        return shared[: max(shared.rfind(" "), shared.rfind(":") + 1, 0)].strip()

    @cached_property
    def is_counter(self) -> bool:
        """Whether the values are 1, 2, 3 and so on."""
        start = [value.rstrip(".") for value in self.values[:8]]
        return len(start) > 3 and start == [str(n + 1) for n in range(len(start))]

    @cached_property
    def link_forms(self) -> frozenset[tuple[str, str]]:
        """The first step and the extension of each link's path."""
        return frozenset(
            (shape_of("".join(link.split("/")[3:4])), extension_of(link))
            for link in self.sample[:8]
        )

    def share_of_kind(self, kind: Kind) -> float:
        return self.kinds[kind] / len(self.sample)

    def share_shaped_like(self, other: "Profile") -> float:
        return sum(n for shape, n in self.shapes.items() if shape in other.shapes) / len(
            self.sample
        )

    def share_known_to(self, other: "Profile") -> float:
        return sum(value in other.distinct for value in self.sample) / len(self.sample)
