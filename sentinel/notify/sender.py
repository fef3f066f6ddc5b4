"""Chooses the way for a channel."""

import asyncio

from sentinel.config.operations import Channel
from sentinel.errors import SentinelError
from sentinel.notify.message import Message, Undelivered
from sentinel.notify.webhooks import Webhooks

SEND_SECONDS = 15
"""The least timeout that Standard Webhooks recommends."""


class ChannelSender:
    def __init__(self) -> None:
        self._webhooks = Webhooks()

    async def aclose(self) -> None:
        await self._webhooks.aclose()

    async def send(self, channel: Channel, message: Message) -> None:
        """One attempt. Raises Undelivered."""
        try:
            address, keys = channel.address(), channel.keys()
        except SentinelError as error:
            raise Undelivered(str(error)) from None
        if channel.webhook:
            await self._webhooks.post(address, keys, message, SEND_SECONDS)
        else:
            await asyncio.to_thread(_post_to_service, address, message)


def require_usable(channel: Channel) -> None:
    """Raises if this process could never send to the channel. Sends nothing."""
    try:
        address, _ = channel.address(), channel.keys()
        if channel.apprise:
            from sentinel.notify import services

            services.service_at(address)
    except SentinelError as error:
        raise SentinelError(f'channel "{channel.name}": {error}') from None


def _post_to_service(address: str, message: Message) -> None:
    # Apprise is large, so only those who use it load it.
    from sentinel.notify import services

    services.post(address, message, SEND_SECONDS)
