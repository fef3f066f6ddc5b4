"""Groups a folder of saved pages by template, and writes the pages without their templates."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable
from contextlib import aclosing
from dataclasses import astuple, dataclass
from operator import add
from typing import Any, TypeVar

from sentinel.extract.encoding import decode, garbled_signs
from sentinel.model import Page
from sentinel.template.grouping import Grouping, Thresholds
from sentinel.template.matching import Fingerprint, Stripped, Template, fingerprint, strip_template
from sentinel.tools.page_folder import OutputFolder, PageFolder, Report, UnreadablePage, host_of
from sentinel.workers.runner import JobFailed, Runner

T = TypeVar("T")

PAGES_IN_FLIGHT = 16
"""Enough to keep every worker busy, with few pages in memory."""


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

    def __add__(self, other: "Saving") -> "Saving":
        return Saving(*map(add, astuple(self), astuple(other)))


class TemplateFinder:
    """Pages are parsed by `runner`, so one that is too much for the parser is only skipped."""

    def __init__(
        self, folder: PageFolder, runner: Runner, *, on_skip: Report, on_copy: Report
    ) -> None:
        self._folder = folder
        self._runner = runner
        self._on_skip = on_skip
        self._on_copy = on_copy

    async def group(self, names: Iterable[str], thresholds: Thresholds) -> list[PageGroup]:
        """Largest group first."""
        hosts: dict[str | None, Grouping] = defaultdict(lambda: Grouping(thresholds))
        async with aclosing(_in_order(self._fingerprint, names)) as pages:
            async for name, page in pages:
                if page:
                    hosts[host_of(name)].add(name, page)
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

    async def strip(
        self, group: PageGroup, output: OutputFolder, on_page: Callable[[], None] = lambda: None
    ) -> Saving:
        """Write the group's pages. Those of an untrusted group are copied as they are."""

        async def strip_page(name: str) -> Saving:
            if (page := self._read(name)) is None:
                return Saving()
            stripped = await self._stripped(name, page, group.template) if group.trusted else None
            body, words = (stripped.body, stripped.words_removed) if stripped else (page.body, 0)
            output.write(name, body)
            return Saving(1, len(page.body), len(body), words)

        total = Saving()
        async with aclosing(_in_order(strip_page, group.pages)) as savings:
            async for _, saving in savings:
                total += saving
                on_page()
        return total

    def _read(self, name: str) -> Page | None:
        try:
            return self._folder.read(name)
        except UnreadablePage as error:
            self._on_skip(name, str(error))
            return None

    async def _fingerprint(self, name: str) -> Fingerprint | None:
        try:
            page = self._read(name)
            return await self._runner.run(fingerprint, page) if page else None
        except JobFailed as error:
            self._on_skip(name, str(error))
            return None

    async def _stripped(self, name: str, page: Page, template: Template) -> Stripped | None:
        # Written as UTF-8, such bytes would be gone for good.
        text = decode(page)
        if garbled_signs(page, text) or text.count("\ufffd") > page.body.count("\ufffd".encode()):
            self._on_copy(name, "some of its bytes do not fit its encoding")
            return None
        try:
            return await self._runner.run(strip_template, page, template)
        except JobFailed as error:
            self._on_copy(name, str(error))
            return None


async def _in_order(
    work: Callable[[str], Coroutine[Any, Any, T]], names: Iterable[str]
) -> AsyncGenerator[tuple[str, T], None]:
    """Several pages at once, but the results in order: MTD's groups depend on it."""
    running: deque[asyncio.Task[T]] = deque()
    try:
        for name in names:
            running.append(asyncio.create_task(work(name), name=name))
            if len(running) == PAGES_IN_FLIGHT:
                yield running[0].get_name(), await running.popleft()
        while running:
            yield running[0].get_name(), await running.popleft()
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
