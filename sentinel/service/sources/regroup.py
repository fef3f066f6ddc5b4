"""Keeps every source's template group and frame in the store up to date."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256

from sqlalchemy import Connection

from sentinel.errors import SentinelError
from sentinel.model import Page
from sentinel.service.workspace import Workspace, now
from sentinel.store.queries import baselines, template_groups
from sentinel.store.queries.template_groups import GoodPage, SavedHost
from sentinel.template.frames import HostGroups, Membership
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

    async def regroup(self) -> bool:
        """One round, of hosts whose sources have changed or that are due to start over.

        False if none was waiting, which costs one small query.
        """
        async with self._lock:
            hosts = await self._workspace.autocommit(
                template_groups.waiting_hosts, now() - START_OVER
            )
            for host in hosts:
                await self._regroup(host)
        return bool(hosts)

    async def _regroup(self, host: str) -> None:
        async def good_page(name: str) -> Page | None:
            return await self._workspace.read(baselines.good_page, pages[name].source_id)

        requests, pages, saved = await self._workspace.read(_load, host)
        start_over = False
        if saved is None or saved.started_at < now() - START_OVER:
            digests = sorted(page.digest for page in pages.values())
            started_at, digest = now(), sha256(" ".join(digests).encode()).hexdigest()
            start_over = saved is None or saved.pages_digest != digest
        else:
            started_at, digest = saved.started_at, saved.pages_digest or ""
        groups = saved.groups if saved else None
        # New records leave a page in its group. A new address or a repair may not.
        versions = {name: f"{page.wrapper_version} {page.url}" for name, page in pages.items()}
        places = {}
        if result := await regroup_host(
            host, versions, groups, good_page, self._runner, start_over=start_over
        ):
            groups = result.saved
            places = {
                pages[name].source_id: (membership.group, membership.frame)
                for name, membership in result.memberships.items()
            }

        def store(db: Connection) -> None:
            fresh = SavedHost(groups, started_at, digest) if groups and pages else None
            template_groups.save_host(db, host, fresh, places)
            template_groups.close_requests(db, requests)

        await self._workspace.write(store)


def _load(db: Connection, host: str) -> tuple[list[int], dict[str, GoodPage], SavedHost | None]:
    return (
        template_groups.requests(db, host),
        template_groups.good_pages(db, host),
        template_groups.load_host(db, host),
    )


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
