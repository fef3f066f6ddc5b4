"""Verified records for a Scrapy spider, which keeps its crawl and gives up its selectors."""

from datetime import UTC, datetime
from weakref import WeakKeyDictionary

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.extensions.httpcache import rfc1123_to_epoch
from scrapy.http import Request, Response
from scrapy.utils.asyncio import run_in_thread, sleep

from sentinel.client import Client, PushResult
from sentinel.errors import SentinelError
from sentinel.model import Outcome, Record

__all__ = ["extract"]

RETRY_TIMES = 3
"""With pauses of 1, 2 and 4 seconds: time for the crawl's other pages to confirm a repair."""

_clients: WeakKeyDictionary[Crawler, Client] = WeakKeyDictionary()


async def extract(spider: Spider, response: Response, source: str) -> list[Record]:
    """The verified records of `response`. If it is not verified: none, and the log says why."""
    try:
        result = await _push_until_settled(spider.crawler, response, source)
    except SentinelError as error:
        spider.logger.error("No records from %s. %s", response.url, error)
        _count(spider.crawler, "error")
        return []
    _count(spider.crawler, result.outcome)
    if result.records is None:
        reasons = " ".join(result.reasons)
        spider.logger.warning("No records from %s (%s). %s", response.url, result.outcome, reasons)
    return result.records or []


async def _push_until_settled(crawler: Crawler, response: Response, source: str) -> PushResult:
    """A redesigned page is `suspect` until another fetch agrees, so it is downloaded again."""
    result, request = await _push(crawler, response, source), response.request
    # Sending a form again could act twice.
    if request is None or request.method != "GET":
        return result
    for attempt in range(crawler.settings.getint("SENTINEL_RETRY_TIMES", RETRY_TIMES)):
        if result.outcome != Outcome.SUSPECT:
            break
        await sleep(2**attempt)
        result = await _push(crawler, await _download_again(crawler, request), source)
    return result


async def _download_again(crawler: Crawler, request: Request) -> Response:
    try:
        uncached = request.replace(meta=request.meta | {"dont_cache": True})
        return await crawler.engine.download_async(uncached)
    # A downloader middleware may raise anything, and the rest of the callback must still run.
    except Exception as error:
        raise SentinelError(f"It could not be downloaded again: {error!r}") from error


async def _push(crawler: Crawler, response: Response, source: str) -> PushResult:
    # The daemon sees no status, and an error page can hold a plausible list.
    if response.status != 200:
        raise SentinelError(f"The site answered {response.status}.")
    # Not through Scrapy's downloader, whose proxies, cookies and cache are for the sites.
    return await run_in_thread(
        _client_of(crawler).push,
        source,
        response.url,
        response.body,
        content_type=_header(response, "Content-Type"),
        fetched_at=_cached_at(response),
    )


def _cached_at(response: Response) -> datetime | None:
    """When the site served a page that comes from Scrapy's cache."""
    served = rfc1123_to_epoch(_header(response, "Date")) if "cached" in response.flags else None
    return datetime.fromtimestamp(served, UTC) if served else None


def _header(response: Response, name: str) -> str | None:
    value = response.headers.get(name)
    return value.decode("latin-1") if value else None


def _client_of(crawler: Crawler) -> Client:
    if crawler not in _clients:
        if not (address := crawler.settings.get("SENTINEL_URL")):
            raise SentinelError("Set the Scrapy setting SENTINEL_URL to the daemon's address.")
        client = _clients[crawler] = Client(address, crawler.settings.get("SENTINEL_TOKEN"))
        crawler.signals.connect(client.close, signals.engine_stopped)
    return _clients[crawler]


def _count(crawler: Crawler, what: str) -> None:
    crawler.stats.inc_value(f"sentinel/{what}")
