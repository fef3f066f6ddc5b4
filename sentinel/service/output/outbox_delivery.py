"""Delivers the outbox: in order, at least once, and by one process at a time for each channel."""

import asyncio
import math
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from uuid import uuid4

import structlog
from sqlalchemy import Connection

from sentinel.config import Config
from sentinel.config.operations import Channel
from sentinel.errors import SentinelError
from sentinel.notify import SEND_SECONDS, ChannelSender, Message, Undelivered, require_usable
from sentinel.service.output.outbox_messages import MessageBuilder, public_url
from sentinel.service.output.serialize import timestamp
from sentinel.service.workspace import NotFound, Workspace, now, streams_of
from sentinel.store.queries import outbox

LEASE_TIME = timedelta(seconds=2 * SEND_SECONDS)
"""Outlasts an attempt, so that no other process sends the same message meanwhile."""
LONGEST_PAUSE_SECONDS = 600
"""A receiver that is back gets its messages within this time."""
LONGEST_RETRY_AFTER_SECONDS = 3600
"""A mistaken header must not silence a channel for days."""
ATTEMPTS_BEFORE_A_NOTE = {"message": 1, "either": 3}
"""By where the blame lies. A failure with no clear cause may pass by itself."""

log = structlog.get_logger()


@dataclass(frozen=True)
class ChannelBacklog:
    """What waits for one channel, and why."""

    channel: str
    waiting_since: datetime | None
    """When the oldest thing happened that the channel has yet to get."""
    failures: int
    """In a row."""
    error: str | None
    retry_at: datetime | None


class OutboxSender:
    """Sends each channel what the outbox holds for it, and retries with growing pauses."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._sender = ChannelSender()

    async def aclose(self) -> None:
        await self._sender.aclose()

    async def due(self) -> list[outbox.Key]:
        configured = streams_of(self._workspace.config)
        if any(stream == "changes" for _, stream in configured):
            await self._workspace.number_changes()
        found = await self._workspace.autocommit(outbox.due, now()) if configured else []
        return [key for key in found if key in configured]

    async def deliver(self, key: outbox.Key) -> None:
        """Send until nothing is left, an attempt fails, or another process takes over."""
        while key in await self.due() and await self._deliver_next(key):
            pass

    async def _deliver_next(self, key: outbox.Key) -> bool:
        config, lease = self._workspace.config, uuid4().hex
        channel = next((each for each in config.operations.notify if each.name == key[0]), None)
        if channel is None:
            return False
        taken = await self._workspace.write_rows(_take, config, channel, key, lease)
        if taken is None:
            return False
        message, failures = taken
        ending: dict[str, object] = dict.fromkeys(("lease", "busy_until"))
        try:
            if message:
                await self._sender.send(channel, message)
                log.info("notify.sent", channel=channel.name, type=message.type, id=message.id)
            ending |= {"message": None, "failures": 0, "error": None}
            return True
        except Undelivered as error:
            if message and await self._passes_without(channel, message, error, failures + 1):
                await self._workspace.write_rows(outbox.set_aside, key, lease, str(error), now())
                log.error("notify.refused", channel=channel.name, id=message.id, error=str(error))
                return True
            pause = pause_after(failures + 1, error.wait_seconds)
            ending |= {"failures": failures + 1, "error": str(error), "busy_until": now() + pause}
            seconds = pause.total_seconds()
            log.warning("notify.failed", channel=channel.name, error=str(error), retry_in=seconds)
            return False
        except Exception:
            # Keeping the lease until it runs out stops a loop.
            ending = {"failures": failures + 1, "error": "Sending crashed. See the log."}
            raise
        finally:
            await self._workspace.write_rows(outbox.update_held, key, lease, **ending)

    async def _passes_without(
        self, channel: Channel, message: Message, error: Undelivered, failures: int
    ) -> bool:
        """Whether the channel takes a plain note about the message that it refuses.

        Then the fault is in that message, and the people know of it. A program must miss nothing,
        so a webhook's failures never get this far.
        """
        if failures < ATTEMPTS_BEFORE_A_NOTE.get(error.blame, math.inf):
            return False
        text = f'This service refused the message "{message.title}". See: sentinel notify refused'
        try:
            await self._sender.send(
                channel, replace(message, title="A message was refused", text=text)
            )
        except Undelivered:
            return False
        return True


def pause_after(failures: int, asked_seconds: float = 0) -> timedelta:
    doubling = min(2 ** min(failures, 20), LONGEST_PAUSE_SECONDS)
    return timedelta(seconds=max(doubling, min(asked_seconds, LONGEST_RETRY_AFTER_SECONDS)))


def require_usable_channels(config: Config) -> None:
    for channel in config.operations.notify:
        try:
            require_usable(channel)
        except SentinelError as error:
            raise SentinelError(f"{config.path}: {error}") from None


async def deliver_due(workspace: Workspace) -> list[str]:
    """Send one round, for a process that does not stay. Returns what went wrong."""
    problems, usable = [], []
    async with aclosing(OutboxSender(workspace)) as sender:
        for key in await sender.due():
            try:
                require_usable(channels_named(workspace.config, [key[0]])[0])
                usable.append(key)
            except SentinelError as error:
                # Left alone, as a daemon that has the variable may be about to send it.
                problems.append(str(error))
        await asyncio.gather(*map(sender.deliver, usable))
    tried = {channel for channel, _ in usable}
    for backlog in await workspace.read(backlogs) if tried else ():
        if backlog.channel in tried and backlog.error:
            problems.append(f'channel "{backlog.channel}": {backlog.error}')
    return list(dict.fromkeys(problems))


async def send_test(config: Config, channel: Channel) -> None:
    """Send a test message straight to the channel, past the outbox."""
    url = public_url(config)
    text = f'Sentinel can reach the channel "{channel.name}".\n{url}'
    message = Message("test", str(timestamp(now())), {"url": url}, "Test", text)
    async with aclosing(ChannelSender()) as sender:
        await sender.send(channel, message)


def channels_named(config: Config, names: Sequence[str]) -> list[Channel]:
    configured = {channel.name: channel for channel in config.operations.notify}
    if not configured:
        raise NotFound(f"{config.path} has no channel. Add a [[notify]] table to it.")
    if unknown := [name for name in names if name not in configured]:
        raise NotFound(f'there is no channel "{unknown[0]}". Use one of {", ".join(configured)}.')
    return [configured[name] for name in dict.fromkeys(names or configured)]


def backlogs(db: Connection) -> list[ChannelBacklog]:
    """Each channel's backlog: that of its stream that is worse off."""
    found = [
        ChannelBacklog(
            each.channel,
            outbox.waiting_since(db, each),
            each.failures,
            each.error,
            None if each.lease else each.busy_until,
        )
        for each in outbox.subscriptions(db)
        if each.removed_at is None
    ]
    found.sort(key=lambda each: (each.channel, bool(each.error), _age(each)))
    return list({each.channel: each for each in found}.values())


def _age(backlog: ChannelBacklog) -> timedelta:
    return now() - backlog.waiting_since if backlog.waiting_since else timedelta.min


def _take(
    db: Connection, config: Config, channel: Channel, key: outbox.Key, lease: str
) -> tuple[Message | None, int] | None:
    """Claim the subscription. Returns the message to send, and how often that has failed."""
    subscription = outbox.claim(db, key, lease, now(), now() + LEASE_TIME)
    if subscription is None:
        return None
    if subscription.message:
        return Message(**subscription.message), subscription.failures
    reader = MessageBuilder(config, channel, subscription)
    message = reader.read(db)
    outbox.update_held(
        db,
        key,
        lease,
        cursor=reader.cursor,
        incidents=[vars(incident) for incident in reader.incidents],
        message=vars(message) if message else None,
    )
    return message, 0
