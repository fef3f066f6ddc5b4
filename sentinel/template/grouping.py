"""MTD: pages, taken one by one, join the first group with which they share a large template."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sentinel.template.matching import Fingerprint, Mark, Template


@dataclass(frozen=True)
class Thresholds:
    """When pages count as sharing a template. The defaults are the paper's."""

    path: int = 10
    """A group is a candidate if it shares more root-to-leaf paths than this with the page."""
    tree: int = 20
    """The page joins if their common template has more nodes than this."""
    min_pages: int = 10
    """A template is trusted once it has held for this many different pages."""
    keep: float = 0.0
    """The share of a trusted template that a page must have to join. Not in the paper."""


class Member(NamedTuple):
    """A page of a group, by what tells it from a copy."""

    address: str
    wording: str


@dataclass(eq=False)
class Group:
    number: int
    template: Template
    """Every member has all of it."""
    texts: tuple[str, ...] = ()
    """The template's text nodes in page order. Kept up only while the group is trusted."""
    members: dict[str, Member] = field(default_factory=dict, init=False)
    _addresses: Counter[str] = field(default_factory=Counter, init=False, repr=False)
    _wordings: Counter[str] = field(default_factory=Counter, init=False, repr=False)

    @property
    def different_pages(self) -> int:
        """How many pages differ. What ten copies of a page share is the page, not a template."""
        return min(len(self._addresses), len(self._wordings))

    def admit(self, name: str, member: Member) -> None:
        self.members[name] = member
        self._addresses[member.address] += 1
        self._wordings[member.wording] += 1

    def dismiss(self, name: str) -> None:
        member = self.members.pop(name)
        for counts, key in ((self._addresses, member.address), (self._wordings, member.wording)):
            counts[key] -= 1
            if not counts[key]:
                del counts[key]


class Grouping:
    """The groups of one host. Only templates are kept, never pages."""

    def __init__(
        self, thresholds: Thresholds, groups: Iterable[Group] = (), last_number: int = 0
    ) -> None:
        self.thresholds = thresholds
        self.last_number = last_number
        self._groups: dict[int, Group] = {}
        self._group_of: dict[str, Group] = {}
        self._index = _MarkIndex()
        for group in groups:
            self._register(group)

    @property
    def groups(self) -> list[Group]:
        """The groups, oldest first."""
        return list(self._groups.values())

    def trusts(self, group: Group) -> bool:
        return group.different_pages >= max(2, self.thresholds.min_pages)

    def add(self, name: str, page: Fingerprint) -> Group:
        """Place a page. A known name brings a newer page, which stays in its group if it fits."""
        group = self._group_of.get(name)
        if group and len(group.members) > 1 and self._fits(group, page.template):
            group.dismiss(name)
        else:
            self.remove(name)
            group = self._first_fit(page.template) or self._start(page.template)
        if lost := group.template.nodes - page.template.nodes:
            self._index.remove(group.number, lost)
            group.template &= page.template
        group.admit(name, Member(page.address, page.wording))
        self._group_of[name] = group
        nodes = group.template.nodes if self.trusts(group) else frozenset()
        group.texts = tuple(text for mark, text in page.texts.items() if mark in nodes)
        return group

    def remove(self, name: str) -> None:
        """Drop a page. The template does not grow back, as the pages behind it are not kept."""
        if group := self._group_of.pop(name, None):
            group.dismiss(name)
            if not group.members:
                self._index.remove(group.number, group.template.nodes)
                del self._groups[group.number]

    def _first_fit(self, page: Template) -> Group | None:
        best_first = sorted(
            self._candidates(page),
            key=lambda group: (-len(group.template.leaves & page.leaves), group.number),
        )
        return next((group for group in best_first if self._fits(group, page)), None)

    def _fits(self, group: Group, page: Template) -> bool:
        common, limits = group.template & page, self.thresholds
        if self.trusts(group) and len(common.nodes) < limits.keep * len(group.template.nodes):
            return False
        return len(common.leaves) > limits.path and len(common.nodes) > limits.tree

    def _candidates(self, page: Template) -> set[Group]:
        """Every group that fits, and few others.

        A group that shares more than n marks still shares one when any n are ignored. Ignoring
        the commonest keeps what all pages have, such as `<meta charset>`, from making every
        group a candidate for every page.
        """
        by_paths = self._index.holders(page.leaves, ignoring=self.thresholds.path)
        by_nodes = self._index.holders(page.nodes, ignoring=self.thresholds.tree)
        fewest = min(by_paths, by_nodes, key=lambda lists: sum(map(len, lists)))
        return {self._groups[number] for number in set().union(*fewest)}

    def _start(self, template: Template) -> Group:
        self.last_number += 1
        group = Group(self.last_number, template)
        self._register(group)
        return group

    def _register(self, group: Group) -> None:
        self._groups[group.number] = group
        self._group_of.update(dict.fromkeys(group.members, group))
        self._index.add(group.number, group.template.nodes)


class _MarkIndex:
    """Which groups hold each mark."""

    def __init__(self) -> None:
        # Most marks have one holder. A set for each would take most of the memory, and make
        # every garbage collection slower than the last.
        self._sole: dict[Mark, int] = {}
        self._several: dict[Mark, set[int]] = {}

    def add(self, group: int, marks: Iterable[Mark]) -> None:
        for mark in marks:
            if mark in self._several:
                self._several[mark].add(group)
            elif mark in self._sole:
                self._several[mark] = {self._sole.pop(mark), group}
            else:
                self._sole[mark] = group

    def remove(self, group: int, marks: Iterable[Mark]) -> None:
        for mark in marks:
            if self._sole.pop(mark, None) is None:
                self._several[mark].remove(group)
                if len(self._several[mark]) == 1:
                    (self._sole[mark],) = self._several.pop(mark)

    def holders(self, marks: Iterable[Mark], ignoring: int) -> list[Collection[int]]:
        """The holders of each of `marks`, but for the `ignoring` commonest."""
        found: list[Collection[int]] = []
        for mark in marks:
            if mark in self._sole:
                found.append((self._sole[mark],))
            elif mark in self._several:
                found.append(self._several[mark])
        return sorted(found, key=len, reverse=True)[ignoring:]
