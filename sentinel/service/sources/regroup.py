"""Keeps every source's template group and frame in the store up to date."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta

from sentinel.errors import SentinelError
from sentinel.model import Page
from sentinel.service.workspace import Workspace, now
from sentinel.store.queries import baselines, template_groups
from sentinel.store.queries.template_groups import GoodPage, SavedHost
from sentinel.template.frames import HostGroups, Membership, by_host
from sentinel.template.matching import fingerprint
from sentinel.workers.runner import Runner

# Templates only shrink, so a new menu entry is found only by starting over.
START_OVER = timedelta(days=1)


class Grouper:
    """Groups each host's sources by template, and stores their groups and frames."""

    def __init__(self, workspace: Workspace, runner: Runner) -> None:
        self._workspace = workspace
        self._runner = runner
        self._lock = asyncio.Lock()
        self._marker: object = None
        self._members: dict[str, set[str]] = {}

    async def group_new_sources(self) -> None:
        """Regroup the hosts that have gained or lost a source. Cheap if there are none."""
        marker = (
            await self._workspace.read(template_groups.baselines_marker),
            self._workspace.config.digest,
        )
        if marker != self._marker:
            await self.regroup(only_new_members=True)
            self._marker = marker

    async def regroup(self, *, only_new_members: bool = False) -> None:
        async with self._lock:
            pages = await self._workspace.read(template_groups.good_pages)
            hosts = by_host({name: page.url for name, page in pages.items()})
            for host, names in hosts.items():
                if not only_new_members or set(names) != self._members.get(host):
                    await self._regroup(host, {name: pages[name] for name in names})
            await self._workspace.write(template_groups.sweep, hosts)
            self._members = {host: set(names) for host, names in hosts.items()}

    async def _regroup(self, host: str, pages: Mapping[str, GoodPage]) -> None:
        async def good_page(name: str) -> Page | None:
            return await self._workspace.read(baselines.good_page, pages[name].source_id)

        saved = await self._workspace.read(template_groups.load_host, host)
        current = saved if saved and now() - saved.started_at < START_OVER else None
        result = await regroup_host(
            host,
            {name: page.digest for name, page in pages.items()},
            saved.groups if saved else None,
            good_page,
            self._runner,
            start_over=current is None,
        )
        if result:
            places = {
                pages[name].source_id: (membership.group, membership.frame)
                for name, membership in result.memberships.items()
            }
            fresh = SavedHost(result.saved, current.started_at if current else now())
            await self._workspace.write(template_groups.save_host, host, fresh, places)


@dataclass(frozen=True)
class Regrouped:
    """One host's groups and frames after regrouping."""

    memberships: Mapping[str, Membership]
    """For every source of the host."""
    saved: bytes
    """To store, and to pass back next time."""


async def regroup_host(
    host: str,
    versions: Mapping[str, str],
    saved: bytes | None,
    good_page: Callable[[str], Awaitable[Page | None]],
    runner: Runner,
    *,
    start_over: bool = False,
) -> Regrouped | None:
    """Place the host's new and changed pages. None if there is nothing new to store.

    `versions` has each source with a good page, and any text that changes with that page.
    """
    # In a thread: a large host takes long enough to hold up other sources' checks.
    groups = await asyncio.to_thread(HostGroups, host, saved)
    forgets_some = not groups.sources <= versions.keys()
    if start_over:
        groups.start_over()
    outdated = groups.outdated(versions)
    if not outdated and not forgets_some:
        return None
    # One page at a time, which leaves the other workers to the checks.
    for source in outdated:
        page = await good_page(source)
        try:
            found = await runner.run(fingerprint, page) if page else None
        except SentinelError:
            found = None
        groups.place(source, versions[source], found)
    shared = groups.memberships()
    memberships = {source: shared.get(source, Membership()) for source in versions}
    return Regrouped(memberships, await asyncio.to_thread(groups.save))
