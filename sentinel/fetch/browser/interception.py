"""Takes a tab's requests from Chromium, and hands it the responses.

Playwright's routes never see the request that follows a redirect. So this uses the DevTools
protocol, and the browser follows redirects itself, with its own rules for cookies and addresses.
"""

from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from playwright import async_api as playwright


@dataclass(frozen=True)
class BrowserRequest:
    """A request that the browser waits on."""

    url: str
    method: str
    headers: Mapping[str, str]
    """With names in lower case."""
    body: bytes | None
    kind: str
    """Such as "document", "script" or "xhr"."""
    frame: str | None = None
    """The frame's id. None for another site's frame, where we follow redirects ourselves."""
    chain: str = ""
    """The same for a request and those that its redirects lead to."""
    is_page: bool = False


@dataclass(frozen=True)
class BrowserResponse:
    status: int
    headers: Sequence[tuple[bytes, bytes]]
    body: bytes = b""


Server = Callable[[BrowserRequest], Awaitable[BrowserResponse | None]]
"""None makes the request fail."""


async def intercept(page: playwright.Page, serve: Server) -> None:
    session = await page.context.new_cdp_session(page)
    main_frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]

    async def on_pause(event: dict[str, Any]) -> None:
        response, which = await serve(_request_in(event, main_frame)), event["requestId"]
        # The page may be gone by the time that its response is here.
        with suppress(playwright.Error):
            if response is None:
                await session.send(
                    "Fetch.failRequest", {"requestId": which, "errorReason": "Failed"}
                )
            else:
                await session.send("Fetch.fulfillRequest", {"requestId": which, **_sent(response)})

    async def on_route(route: playwright.Route, request: playwright.Request) -> None:
        with suppress(playwright.Error):
            headers, body = await request.all_headers(), request.post_data_buffer
            asked = BrowserRequest(
                request.url, request.method, headers, body, request.resource_type
            )
            if (response := await serve(asked)) is None:
                await route.abort()
            else:
                await route.fulfill(
                    status=response.status, headers=_joined(response), body=response.body
                )

    # Another site's frame runs in a process of its own, which the session does not reach.
    await page.context.route("**/*", on_route)
    session.on("Fetch.requestPaused", on_pause)
    await session.send("Fetch.enable")


def _request_in(event: dict[str, Any], main_frame: str) -> BrowserRequest:
    request, kind = event["request"], event["resourceType"].lower()
    parts = [b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ())]
    return BrowserRequest(
        request["url"] + request.get("urlFragment", ""),
        request["method"],
        {name.lower(): text for name, text in request["headers"].items()},
        b"".join(parts) if parts else None,
        kind,
        event["frameId"],
        event.get("networkId", event["requestId"]),
        is_page=kind == "document" and event["frameId"] == main_frame,
    )


def _sent(response: BrowserResponse) -> dict[str, Any]:
    lines = b"\0".join(b"%s: %s" % header for header in response.headers)
    return {
        "responseCode": response.status,
        # Without one, Chromium refuses a status that it does not know.
        "responsePhrase": "OK" if response.status < 300 else "Not OK",
        "binaryResponseHeaders": b64encode(lines).decode(),
        "body": b64encode(response.body).decode(),
    }


def _joined(response: BrowserResponse) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_text in response.headers:
        name, text = raw_name.decode().lower(), raw_text.decode(errors="replace")
        separator = "\n" if name == "set-cookie" else ", "
        headers[name] = headers[name] + separator + text if name in headers else text
    # Where this is missing, Playwright would let any origin read the response.
    return {"access-control-allow-origin": "none", **headers}
