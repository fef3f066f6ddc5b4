"""From each source's last good page to its group and its frame, one host at a time.

Only pages that changed are read again, and only one host's templates are in memory at once:

    groups = HostGroups(host, saved)
    for source in groups.outdated(versions):
        groups.place(source, versions[source], fingerprint(last_good_page(source)))
    memberships, saved = groups.memberships(), groups.save()
"""

import json
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sentinel.model import Frame
from sentinel.template.grouping import Group, Grouping, Member, Thresholds
from sentinel.template.matching import MARK_SIZE, Fingerprint, Mark, Template

# One redesigned page would otherwise cut the frame of all the others, just before they need it.
FOR_SOURCES = Thresholds(keep=0.5)

FORMAT = 1
"""Raise it when marks or the saved form change: older saves are then dropped."""


@dataclass(frozen=True)
class Membership:
    """A source's template group, and the frame that its pages share."""

    group: str | None = None
    """Shared by the sources with one template, and stable. None for a source that is alone."""
    frame: Frame = Frame()  # noqa: RUF009
    """Empty unless the group is trusted."""


class HostGroups:
    """The template groups of one host's sources, which can be saved and loaded."""

    def __init__(
        self, host: str, saved: bytes | None = None, thresholds: Thresholds = FOR_SOURCES
    ) -> None:
        state = json.loads(saved) if saved else {}
        if state.get("format") != FORMAT:
            state = {"versions": {}, "groups": [], "last_number": 0, "former": {}}
        self.host = host
        self._versions: dict[str, str] = state["versions"]
        self._grouping = Grouping(thresholds, map(_load, state["groups"]), state["last_number"])
        self._former: dict[str, int] = state["former"]
        """After `start_over`: the number of each source's group before it."""
        self._names: dict[int, int] = {group["number"]: group["name"] for group in state["groups"]}

    @property
    def sources(self) -> set[str]:
        return set(self._versions)

    def outdated(self, versions: Mapping[str, str]) -> list[str]:
        """The sources to `place`. Those that `versions` leaves out are forgotten.

        A version is any text that changes with the source's last good page, such as its digest.
        """
        for source in self._versions.keys() - versions.keys():
            del self._versions[source]
            self._grouping.remove(source)
        if len(versions) < 2:
            return []  # A host's only page has nothing to share, so it need not be parsed.
        return sorted(name for name in versions if versions[name] != self._versions.get(name))

    def place(self, source: str, version: str, page: Fingerprint | None) -> None:
        """Group a source by its page.

        One that cannot be read (None) is in no group until it changes.
        """
        self._versions[source] = version
        if page is None:
            self._grouping.remove(source)
        else:
            self._grouping.add(source, page)

    def start_over(self) -> None:
        """Make every source outdated. Templates only shrink, so new menu entries need this."""
        self._name_groups()
        groups = self._grouping.groups
        self._former |= {s: self._names[group.number] for group in groups for s in group.members}
        self._grouping = Grouping(self._grouping.thresholds, (), self._grouping.last_number)
        self._versions.clear()

    def memberships(self) -> dict[str, Membership]:
        """The membership of each source that shares its template. Any other has `Membership()`."""
        self._name_groups()
        found: dict[str, Membership] = {}
        for group in self._grouping.groups:
            if len(group.members) > 1:
                texts = group.texts if self._grouping.trusts(group) else ()
                name = f"{self.host}#{self._names[group.number]}"
                found |= dict.fromkeys(group.members, Membership(name, Frame(frozenset(texts))))
        return found

    def save(self) -> bytes:
        self._name_groups()
        state = {
            "format": FORMAT,
            "versions": self._versions,
            "groups": [_dump(group, self._names[group.number]) for group in self._grouping.groups],
            "last_number": self._grouping.last_number,
            "former": self._former,
        }
        return json.dumps(state).encode()

    def _name_groups(self) -> None:
        """A group found by starting over takes the name that most of its sources had."""
        groups = sorted(self._grouping.groups, key=lambda group: -len(group.members))
        self._names = {g.number: self._names[g.number] for g in groups if g.number in self._names}
        taken = set(self._names.values())
        for group in groups:
            if group.number not in self._names:
                votes = Counter(self._former[s] for s in group.members if s in self._former)
                free = (name for name, _ in votes.most_common() if name not in taken)
                self._names[group.number] = name = next(free, group.number)
                taken.add(name)
        self._former = {s: name for s, name in self._former.items() if s not in self._versions}


def _dump(group: Group, name: int) -> dict[str, Any]:
    nodes, leaves = group.template.nodes, group.template.leaves
    return {
        "number": group.number,
        "name": name,
        "leaves": _pack(leaves),
        "branches": _pack(nodes - leaves),
        "texts": group.texts,
        "members": group.members,
    }


def _load(saved: Mapping[str, Any]) -> Group:
    leaves = _unpack(saved["leaves"])
    template = Template(leaves | _unpack(saved["branches"]), leaves)
    group = Group(saved["number"], template, tuple(saved["texts"]))
    for source, member in saved["members"].items():
        group.admit(source, Member(*member))
    return group


def _pack(marks: Iterable[Mark]) -> str:
    return b64encode(b"".join(sorted(marks))).decode()


def _unpack(packed: str) -> frozenset[Mark]:
    data = b64decode(packed)
    return frozenset(data[start : start + MARK_SIZE] for start in range(0, len(data), MARK_SIZE))
