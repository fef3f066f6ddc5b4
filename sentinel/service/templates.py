"""Groups a folder of saved pages by template, and writes the pages without their templates."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sentinel.extract.decode import decode
from sentinel.model import Page
from sentinel.service.page_folder import OnSkip, OutputFolder, PageFolder, UnreadablePage, host_of
from sentinel.template.grouping import Grouping, Thresholds
from sentinel.template.matching import Template, fingerprint, strip_template


@dataclass(frozen=True)
class PageGroup:
    host: str | None
    pages: tuple[str, ...]
    different_pages: int
    trusted: bool
    template: Template
    """Empty for a page that is alone."""
    texts: tuple[str, ...]
    """The template's text, if it is trusted."""


@dataclass(frozen=True)
class Saving:
    pages: int = 0
    bytes_before: int = 0
    bytes_after: int = 0
    words_removed: int = 0
    undecodable: tuple[str, ...] = ()
    """Pages copied whole, because writing them as UTF-8 would lose some of their text."""

    def __add__(self, other: "Saving") -> "Saving":
        return Saving(
            self.pages + other.pages,
            self.bytes_before + other.bytes_before,
            self.bytes_after + other.bytes_after,
            self.words_removed + other.words_removed,
            self.undecodable + other.undecodable,
        )


def group_pages(
    folder: PageFolder, names: Iterable[str], thresholds: Thresholds, on_skip: OnSkip
) -> list[PageGroup]:
    """Largest group first."""
    hosts: dict[str | None, Grouping] = defaultdict(lambda: Grouping(thresholds))
    for name in names:
        try:
            hosts[host_of(name)].add(name, fingerprint(folder.read(name)))
        except UnreadablePage as error:
            on_skip(name, str(error))
    groups = [
        PageGroup(
            host,
            tuple(group.members),
            group.different_pages,
            grouping.trusts(group),
            group.template if len(group.members) > 1 else Template(frozenset(), frozenset()),
            group.texts,
        )
        for host, grouping in hosts.items()
        for group in grouping.groups
    ]
    return sorted(groups, key=lambda group: (-len(group.pages), group.pages[0]))


def strip_pages(
    folder: PageFolder, group: PageGroup, output: OutputFolder, on_skip: OnSkip
) -> Iterator[Saving]:
    """Write the group's pages one by one. Those of an untrusted group are copied as they are."""
    for name in group.pages:
        try:
            page = folder.read(name)
        except UnreadablePage as error:
            on_skip(name, str(error))
            continue
        size = len(page.body)
        if group.trusted and _decodes_cleanly(page):
            stripped = strip_template(page, group.template)
            output.write(name, stripped.body)
            yield Saving(1, size, len(stripped.body), stripped.words_removed)
        else:
            output.write(name, page.body)
            yield Saving(1, size, size, undecodable=(name,) if group.trusted else ())


def _decodes_cleanly(page: Page) -> bool:
    return decode(page).count("\ufffd") <= page.body.count("\ufffd".encode())
