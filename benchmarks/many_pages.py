"""What one source of many pages costs: CPU for a page, memory, and the searches of a redesign.

uv run python -m benchmarks.many_pages --pages 100000
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import pairwise
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

import psutil

from benchmarks.speed.daemon import cpu_of
from sentinel.service.workspace import Workspace, now, open_workspace
from sentinel.store.queries import sources
from sentinel.store.queries.pages import source_pages
from tests.support import catalogue
from tests.support.processes import Process
from tests.support.project import Project

LINKS_IN_A_SITEMAP = 50_000
OTHER_SOURCES = 5
OTHERS_EVERY_SECONDS = 2
SAMPLE_SECONDS = 1
PROGRESS_SECONDS = 60
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n"

say = partial(print, flush=True)


class Shop(ThreadingTCPServer):
    """Makes each page on request and keeps connections open, so it takes little of the CPU."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Customer)
        self.design = catalogue.old_design
        self.sitemaps: dict[str, str] = {}
        self.products_served = 0
        self.others_served: defaultdict[str, list[float]] = defaultdict(list)
        Thread(target=self.serve_forever, daemon=True).start()

    def url(self, path: str) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}{path}"

    def sitemap(self, path: str, urls: list[str], *elements: str) -> str:
        self.sitemaps[path] = catalogue.sitemap(urls, *elements)
        return self.url(path)

    def page(self, path: str) -> str:
        if path.startswith("/p/"):
            self.products_served += 1
            return str(self.design(catalogue.product(int(path.removeprefix("/p/")))))
        if path.startswith("/other/"):
            self.others_served[path].append(time.monotonic())
            return str(catalogue.old_design(catalogue.product(0)))
        return self.sitemaps.get(path, "")


class Customer(StreamRequestHandler):
    server: Shop

    def handle(self) -> None:
        with suppress(ConnectionError):
            for line in self.rfile:
                if line.startswith(b"GET "):
                    body = self.server.page(line.split()[1].decode()).encode()
                    self.wfile.write(HEAD % len(body) + body)


def megabytes(pid: int) -> float:
    """Resident, of a process and all that it started."""
    total, parent = 0, psutil.Process(pid)
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 10**6


def peak_while(is_running: Callable[[], bool], pid: int, site: Shop) -> float:
    """The most memory that a process takes. Prints its progress now and then."""
    peak, first, told = 0.0, site.products_served, time.monotonic()
    while is_running():
        peak = max(peak, megabytes(pid))
        if time.monotonic() - told > PROGRESS_SECONDS:
            told, pages = time.monotonic(), site.products_served - first
            say(f"  {pages:,} pages, {cpu_of(pid):.0f} s of CPU, {peak:.0f} MB", lateness(site))
        time.sleep(SAMPLE_SECONDS)
    return peak


def project_in(folder: str, name: str, site: Shop) -> Project:
    Path(folder, name).mkdir()
    return Project(Path(folder, name), site)


def sitemap_source(site: Shop, urls: list[str]) -> dict[str, Any]:
    starts = range(0, len(urls), LINKS_IN_A_SITEMAP)
    parts = [site.sitemap(f"/map/{n}", urls[n : n + LINKS_IN_A_SITEMAP]) for n in starts]
    index = site.sitemap("/map", parts, "sitemapindex", "sitemap")
    return dict(catalogue.source(sitemap=index, every="1w"))


def measured(project: Project, *arguments: str) -> tuple[float, float]:
    """The CPU seconds and the peak memory of a command, with its workers. It writes to `out`."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "sentinel", "--config", str(project.config), *arguments]
    with (project.folder / "out").open("wb") as out, subprocess.Popen(command, stdout=out) as run:
        peak = peak_while(lambda: run.poll() is None, run.pid, project.site)
    if run.returncode:
        raise SystemExit(f"`{arguments[0]}` failed on {project.folder.name}.")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, peak


def first_check(project: Project, *tables: dict[str, Any]) -> tuple[float, float]:
    """Without the CPU of starting and of reading the config, which a daemon pays only once."""
    project.write(*tables)
    project.run("status")
    start, _ = measured(project, "validate")
    cpu, peak = measured(project, "check")
    return cpu - start, peak


def redesign(project: Project, site: Shop, table: dict[str, Any], pages: int) -> None:
    """The daemon reads every page in a new design, beside some sources with a short interval."""
    every = f"{OTHERS_EVERY_SECONDS}s"
    others = [
        catalogue.source(f"other-{n}", url=site.url(f"/other/{n}"), every=every)
        for n in range(OTHER_SOURCES)
    ]
    project.write(table, *others)
    site.design = catalogue.new_design
    started = now()
    with project.stored() as (db, source):
        source_pages.make_due(db, source.id, started)
        sources.reschedule(db, source.id, started)
    with Process(project.config, "run") as daemon, open_workspace(project.config) as workspace:
        pid = daemon.process.pid
        start = cpu_of(pid) if daemon.address else 0
        is_crawling = partial(has_due_pages, workspace, source.id, started)
        peak = peak_while(lambda: daemon.process.poll() is None and is_crawling(), pid, site)
        cpu, minutes = cpu_of(pid) - start, (now() - started).total_seconds() / 60
        searches = sum(event["searches"] for event in daemon.events("pages.searched"))
        say(
            f"redesign: {1000 * cpu / pages:.1f} ms a page, {peak:.0f} MB, {searches} searches, "
            f"{minutes:.1f} minutes"
        )
        say(lateness(site))
        for form in ("jsonl", "csv"):
            report_download(daemon, site, form)


def lateness(site: Shop) -> str:
    # The first gap is shorter or longer by the source's jitter.
    gaps = (b - a for times in site.others_served.values() for a, b in pairwise(times[1:]))
    if not (late := sorted(gap - OTHERS_EVERY_SECONDS for gap in gaps)):
        return ""
    missed = sum(int(each // OTHERS_EVERY_SECONDS) for each in late if each > 0)
    return (
        f"other sources: {len(late):,} checks, {missed} missed, 99% within "
        f"{late[len(late) * 99 // 100]:.2f} s, at most {late[-1]:.2f} s late"
    )


def report_download(daemon: Process, site: Shop, form: str) -> None:
    before = megabytes(daemon.process.pid)
    with ThreadPoolExecutor() as threads:
        text = threads.submit(daemon.get, f"/api/v1/sources/books/records?format={form}")
        peak = peak_while(lambda: not text.done(), daemon.process.pid, site)
    lines = len(text.result().splitlines())
    say(f"records route, {form}: {lines:,} lines, {max(0, peak - before):.0f} MB more")


def report_exports(project: Project, pages: int) -> None:
    for form in ("csv", "jsonl"):
        cpu, peak = measured(project, "export", "books", "--format", form)
        say(f"export, {form}: {cpu:.1f} s of CPU, {peak:.0f} MB")
    with (project.folder / "out").open() as out:
        right = sum(
            line["record"] == catalogue.product(n) and line["wrapper_version"] > 1
            for n, line in enumerate(map(json.loads, out))
        )
    say(f"{right:,} of {pages:,} pages are right under the new wrapper")


def has_due_pages(workspace: Workspace, source_id: int, until: datetime) -> bool:
    with workspace.store.read() as db:
        return bool(source_pages.due(db, source_id, until, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--no-redesign", action="store_true", help="measure only the first reading")
    options = parser.parse_args()
    pages, fewer = options.pages, options.pages // 10
    with Shop() as site, TemporaryDirectory() as folder:
        urls = [site.url(f"/p/{n}") for n in range(pages)]
        # The first start of a checkout also compiles it.
        first_check(project_in(folder, "warm-up", site), sitemap_source(site, urls[:2]))
        start, _ = first_check(project_in(folder, "start", site), sitemap_source(site, urls[:2]))

        def report(name: str, count: int, *tables: dict[str, Any]) -> Project:
            project = project_in(folder, name, site)
            cpu, peak = first_check(project, *tables)
            say(f"{name}: {1000 * (cpu - start) / count:.1f} ms a page, {peak:.0f} MB")
            return project

        singles = (catalogue.source(f"p{n}", url=url) for n, url in enumerate(urls[: fewer // 5]))
        report(f"{fewer // 5} sources of one page", fewer // 5, *singles)
        report(f"one source of {fewer} pages", fewer, sitemap_source(site, urls[:fewer]))
        table = sitemap_source(site, urls)
        project = report(f"one source of {pages} pages", pages, table)
        if not options.no_redesign:
            redesign(project, site, table, pages)
            report_exports(project, pages)


if __name__ == "__main__":
    main()
