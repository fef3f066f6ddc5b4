"""Signed requests, as Standard Webhooks 1.0 specifies them."""

import asyncio
import json
import os
import ssl
from contextlib import aclosing
from datetime import UTC, datetime
from functools import cached_property

import httpx
from standardwebhooks import Webhook

from sentinel.connections import ConnectionSettingError, EnvironmentTransport
from sentinel.notify.message import Message, Undelivered, seconds_in


class Webhooks:
    """Posts signed messages over one HTTP client, which is made on first use."""

    @cached_property
    def _client(self) -> httpx.AsyncClient:
        # `post` limits the whole attempt. The client's own limit of 5 s would come first.
        return httpx.AsyncClient(transport=EnvironmentTransport(), timeout=None)

    async def aclose(self) -> None:
        if "_client" in vars(self):
            await self._client.aclose()

    async def post(self, url: str, keys: list[bytes], message: Message, seconds: float) -> None:
        """Make one attempt. Raises Undelivered."""
        payload = {"type": message.type, "timestamp": message.timestamp, "data": message.data}
        body, now = json.dumps(payload, separators=(",", ":")), datetime.now(UTC)
        headers = {
            "content-type": "application/json",
            "user-agent": "Sentinel",
            "webhook-id": message.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(Webhook(key).sign(message.id, now, body) for key in keys),
        }
        try:
            # Not the client's own kind of request, which would carry one receiver's cookies on.
            request = httpx.Request("POST", url, headers=headers, content=body)
            async with (
                asyncio.timeout(seconds),
                aclosing(await self._client.send(request, stream=True)) as response,
            ):
                if not response.is_success:
                    raise _refusal(response)
        except TimeoutError:
            raise Undelivered(f"The receiver did not answer within {seconds:g} s.") from None
        except ConnectionSettingError as error:
            raise Undelivered(str(error)) from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            raise Undelivered(f"The receiver cannot be reached: {_cause(error)}.") from None


def _refusal(response: httpx.Response) -> Undelivered:
    hint = " Redirects are not followed: give the final address." if response.is_redirect else ""
    wait = seconds_in(response.headers.get("retry-after", "0"))
    return Undelivered(f"The receiver answered {response.status_code}.{hint}", wait)


def _cause(error: BaseException) -> str:
    """From the system's error where there is one. A library's own words may quote the address."""
    inner: BaseException | None = error
    while inner:
        if isinstance(inner, ssl.SSLError):
            return f"TLS failed ({getattr(inner, 'verify_message', inner.reason)})"
        if isinstance(inner, OSError) and inner.errno:
            return os.strerror(inner.errno) if inner.errno > 0 else "Unknown host"
        inner = inner.__cause__ or inner.__context__
    return type(error).__name__
