"""Brings one host's groups and frames up to date with its sources' last good pages."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from sentinel.errors import SentinelError
from sentinel.model import Page
from sentinel.template.frames import HostGroups, Membership
from sentinel.template.matching import fingerprint
from sentinel.workers.runner import Runner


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
