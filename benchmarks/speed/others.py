"""The floor, and the tools that Sentinel replaces. Each does the same rounds, in its own process.

The first round is not counted. It pays for imports, connections and the first stored version.
"""

import asyncio
import json
import multiprocessing
import os
import sqlite3
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sentinel.model import Field, Wrapper

Round = Sequence[tuple[str, Wrapper]]
Tool = Callable[[Sequence[Round], Path], float]
"""Returns the CPU seconds of all rounds but the first."""


def in_own_process(tool: Tool, rounds: Sequence[Round]) -> float:
    fresh = multiprocessing.get_context("spawn")
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, fresh) as process:
        return process.submit(tool, rounds, Path(folder)).result()


def floor(scorer: Path, rounds: Sequence[Round], folder: Path) -> float:
    """Fetch, the scorer's `extract`, and one insert. It verifies nothing and keeps no page."""
    import httpx

    sys.path.insert(0, str(scorer.parent))
    extract = import_module(scorer.stem).extract
    tables = {id(wrapper): wrapper.to_dict() for jobs in rounds for _, wrapper in jobs}
    client = httpx.Client(trust_env=False, limits=httpx.Limits(max_keepalive_connections=None))
    db = sqlite3.connect(folder / "floor.db", isolation_level=None)
    db.executescript(
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; CREATE TABLE checks (url, records)"
    )

    def check_all(jobs: Round) -> None:
        for url, wrapper in jobs:
            records = extract(client.get(url).content, tables[id(wrapper)], url)
            db.execute("INSERT INTO checks VALUES (?, ?)", (url, json.dumps(records)))

    return _timed(check_all, rounds)


def urlwatch(rounds: Sequence[Round], folder: Path) -> float:
    """Its `css` filter keeps the items. It stores them, and prints how they differ."""
    from urlwatch.config import CommandConfig
    from urlwatch.handler import Report
    from urlwatch.jobs import JobBase
    from urlwatch.main import Urlwatch
    from urlwatch.storage import CacheMiniDBStorage, UrlsYaml, YamlConfigStorage

    os.environ["no_proxy"] = "*"
    files = [str(folder / name) for name in ("config.yaml", "urls.yaml", "hooks.py", "cache.db")]
    config = CommandConfig([], "urlwatch", str(folder), str(folder), *files, False)
    Path(config.urls).write_text(f"url: {rounds[0][0][0]}")
    cache = CacheMiniDBStorage(config.cache)

    def check_all(jobs: Round) -> None:
        watcher.jobs = [JobBase.unserialize({"url": u, "filter": _filter(w)}) for u, w in jobs]
        watcher.report = Report(watcher)
        watcher.run_jobs()
        watcher.report.finish()
        assert not any(state.exception for state in watcher.report.job_states if not state.etag)

    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        watcher = Urlwatch(config, YamlConfigStorage(config.config), cache, UrlsYaml(config.urls))
        return _timed(check_all, rounds)


def _filter(wrapper: Wrapper) -> list[dict[str, str]]:
    # Where the page is one record, its item would be the whole page.
    fields = ", ".join(spec.css for spec in wrapper.fields.values() if _lxml_reads(spec.css))
    return [{"css": fields if wrapper.one_record else wrapper.item}]


def scrapy(rounds: Sequence[Round], folder: Path) -> float:
    """Spidermon validates each item against a JSON Schema, and a feed export stores it."""
    from scrapy import Request, Spider
    from scrapy.crawler import CrawlerProcess

    os.environ["no_proxy"] = "*"
    clock: list[float] = []
    parsed = asyncio.Semaphore(0)

    def value(item: Any, spec: Field) -> str | None:
        node = next(iter(item.css(spec.css)), None) if spec.css else item
        if node is None:
            return None
        return node.attrib.get(spec.attr) if spec.attr else node.xpath("string()").get()

    class Corpus(Spider):
        name = "corpus"

        async def start(self) -> AsyncIterator[Request]:
            for jobs in rounds:
                clock.append(time.process_time())
                for url, wrapper in jobs:
                    yield Request(url, dont_filter=True, cb_kwargs={"wrapper": wrapper})
                # A source's snapshots must come in their order.
                for _ in jobs:
                    await parsed.acquire()

        def parse(self, response: Any, wrapper: Wrapper) -> Iterator[dict[str, str | None]]:
            fields = {n: f for n, f in wrapper.fields.items() if not f.css or _lxml_reads(f.css)}
            for item in response.css(wrapper.item):
                yield {name: value(item, spec) for name, spec in fields.items()}
            parsed.release()

    schema = {"minProperties": 1, "additionalProperties": {"type": ["string", "null"]}}
    process = CrawlerProcess(
        {
            "LOG_LEVEL": "ERROR",
            "TELNETCONSOLE_ENABLED": False,
            "FEEDS": {folder / "items.jsonl": {"format": "jsonlines"}},
            "SPIDERMON_ENABLED": True,
            "SPIDERMON_VALIDATION_SCHEMAS": {dict: {"type": "object", **schema}},
            "ITEM_PIPELINES": {"spidermon.contrib.scrapy.pipelines.ItemValidationPipeline": 800},
        }
    )
    process.crawl(crawler := process.create_crawler(Corpus))
    process.start()
    assert crawler.stats.get_value("response_received_count") == sum(map(len, rounds))
    assert crawler.stats.get_value("spidermon/validation/items")
    return time.process_time() - clock[1]


_READABLE: dict[str | None, bool] = {None: False}


def _lxml_reads(css: str | None) -> bool:
    """The other tools go without a field whose selector is beyond their library."""
    from cssselect import HTMLTranslator, SelectorError

    if css not in _READABLE:
        try:
            _READABLE[css] = bool(HTMLTranslator().css_to_xpath(css))
        except SelectorError:
            _READABLE[css] = False
    return _READABLE[css]


def _timed(check_all: Callable[[Round], None], rounds: Sequence[Round]) -> float:
    check_all(rounds[0])
    started = time.process_time()
    for jobs in rounds[1:]:
        check_all(jobs)
    return time.process_time() - started
