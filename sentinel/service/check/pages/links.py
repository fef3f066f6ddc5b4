"""The addresses that a source's list gives: its `urls`, its sitemap, or the source it follows."""

from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from urllib.parse import urldefrag, urljoin

from sentinel.config import Source
from sentinel.config.many_pages import Follow, page_address
from sentinel.errors import SentinelError
from sentinel.fetch import Fetched, Fetcher, Link
from sentinel.model import Failure, Record
from sentinel.service.check.pages.sitemap import read_sitemap
from sentinel.service.workspace import Workspace
from sentinel.store.queries import records
from sentinel.store.queries.pages import page_records
from sentinel.store.queries.pages.source_pages import Listed
from sentinel.store.schema import StoredSource
from sentinel.workers.runner import Runner

LINKS_AT_ONCE = 500
"""For one transaction, which checks have to wait for."""
MOST_SITEMAPS = 1000
"""Far more than `max_urls` can fill, so only an index that never ends reaches it."""

Links = dict[str, Listed]


class BrokenList(SentinelError):
    """The list could not be read to its end, so it says nothing of what has left it."""


async def written_links(settings: Source) -> AsyncIterator[Links]:
    for links in _in_groups((url, Listed()) for url in settings.urls):
        yield links


async def sitemap_links(settings: Source, fetcher: Fetcher, runner: Runner) -> AsyncIterator[Links]:
    """Raises BrokenList after the links of all sitemaps that could be read."""
    as_xml = {"url": settings.sitemap, "format": "xml", "render": False, "encoding": None}
    request = settings.model_copy(update=as_xml)
    waiting: list[Link | None] = [None]
    seen, problems = {settings.sitemap}, []
    for link in waiting:
        fetched = await fetcher.fetch(request, source=settings.name, link=link)
        try:
            if isinstance(fetched, Failure):
                raise BrokenList(fetched.reason)
            assert isinstance(fetched, Fetched), "the request was not conditional"
            page = fetched.snapshot.pages[0]
            found = await runner.run(read_sitemap, page, settings.match, settings.max_size)
        except SentinelError as error:
            problems.append(f"The sitemap {link.url if link else settings.sitemap} failed. {error}")
            continue
        urls = _addresses(found.addresses, page.url)
        if not found.is_index:
            for links in _in_groups((url, Listed(fetched.public)) for url in urls):
                yield links
            continue
        further = [url for url in dict.fromkeys(urls) if url not in seen]
        seen.update(further)
        waiting += [Link(url, fetched.public) for url in further]
        if len(waiting) > MOST_SITEMAPS:
            raise BrokenList(f"The sitemap index leads to over {MOST_SITEMAPS:,} sitemaps.")
    if problems:
        raise BrokenList(problems[0])


async def followed_links(
    workspace: Workspace, follow: Follow, followed: StoredSource, *, is_public: bool
) -> AsyncIterator[Links]:
    """`is_public` is about a followed source with one `url`. Many pages each know their own."""

    def links_in(record: Record, base: str, public_only: bool) -> Iterator[tuple[str, Listed]]:
        value = record.get(follow.field)
        inherited = {name: record.get(name) for name in follow.inherit} or None
        urls = _addresses(value if isinstance(value, list) else [value], base)
        return ((url, Listed(public_only, inherited)) for url in urls)

    if followed.crawl is None:
        published = await workspace.read(records.load, followed.id)
        found = (link for each in published for link in links_in(each, followed.url, is_public))
        for links in _in_groups(found):
            yield links
    after = None
    while stretch := await workspace.read(
        page_records.load, followed.id, LINKS_AT_ONCE, after=after
    ):
        found = (link for r in stretch for link in links_in(r.record, r.url, r.served_publicly))
        for links in _in_groups(found):
            yield links
        after = stretch[-1].place


def _addresses(values: Iterable[object], base: str) -> Iterator[str]:
    """Those that are web addresses, or paths on the site. A `mailto:` link is no page."""
    for value in values:
        if isinstance(value, str):
            with suppress(ValueError):
                url = urljoin(base, value) if value.startswith("/") else value
                yield page_address(urldefrag(url).url)


def _in_groups(links: Iterator[tuple[str, Listed]]) -> Iterator[Links]:
    while some := list(islice(links, LINKS_AT_ONCE)):
        group: Links = {}
        for url, listed in some:
            group.setdefault(url, listed)
        yield group
