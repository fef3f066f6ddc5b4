"""What one source of many pages costs: CPU for a page, memory, and the searches of a redesign.

uv run python -m benchmarks.many_pages --pages 100000
"""

import argparse
import resource
import subprocess
import sys
import time
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from sentinel.service.workspace import Workspace, now, open_workspace
from sentinel.store.queries import sources
from sentinel.store.queries.pages import source_pages
from tests.support import catalogue
from tests.support.processes import Process
from tests.support.project import Project
from tests.support.site import Site

LINKS_IN_A_SITEMAP = 50_000
OTHER_SOURCES = 5
OTHERS_EVERY_SECONDS = 2
SAMPLE_SECONDS = 0.5


def megabytes(pid: int) -> float:
    """Resident, of a process and all that it started."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            total += process.memory_info().rss
    return total / 10**6


def project_in(folder: str, name: str, site: Site) -> Project:
    Path(folder, name).mkdir()
    return Project(Path(folder, name), site)


def sitemap_source(site: Site, urls: list[str]) -> dict[str, Any]:
    starts = range(0, len(urls), LINKS_IN_A_SITEMAP)
    parts = [
        site.serve(f"/map/{n}", catalogue.sitemap(urls[n : n + LINKS_IN_A_SITEMAP])) for n in starts
    ]
    index = site.serve("/map", catalogue.sitemap(parts, "sitemapindex", "sitemap"))
    return dict(catalogue.source(sitemap=index, every="1w"))


def first_check(project: Project, *tables: dict[str, Any]) -> tuple[float, float]:
    """The CPU seconds and the peak memory of `sentinel check`, with its workers."""
    project.write(*tables)
    project.run("status")
    before, peak = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), 0.0
    command = [sys.executable, "-m", "sentinel", "--config", str(project.config), "check"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            time.sleep(SAMPLE_SECONDS)
    if process.returncode:
        raise SystemExit(f"The check of {project.folder.name} failed.")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, peak


def redesign(project: Project, site: Site, table: dict[str, Any], pages: int) -> None:
    """The daemon reads every page in a new design, beside some sources with a short interval."""
    paths = [f"/other/{n}" for n in range(OTHER_SOURCES)]
    page, every = catalogue.old_design(catalogue.product(0)), f"{OTHERS_EVERY_SECONDS}s"
    others = [
        catalogue.source(f"other-{n}", url=site.serve(path, page), every=every)
        for n, path in enumerate(paths)
    ]
    project.write(table, *others)
    catalogue.serve(site, range(pages), catalogue.new_design)
    started, peak = now(), 0.0
    with project.stored() as (db, source):
        source_pages.make_due(db, source.id, started)
        sources.reschedule(db, source.id, started)
    with Process(project.config, "run") as daemon, open_workspace(project.config) as workspace:
        while has_due_pages(workspace, source.id, started) and daemon.address:
            peak = max(peak, megabytes(daemon.process.pid))
            time.sleep(SAMPLE_SECONDS)
        searches = sum(event["searches"] for event in daemon.events("pages.searched"))
    lines = project.lines("export", "books")
    right = sum(
        line["record"] == catalogue.product(n) and line["wrapper_version"] > 1
        for n, line in enumerate(lines)
    )
    # The first gap is shorter or longer by the source's jitter.
    gaps = [b.at - a.at for path in paths for a, b in pairwise(site.hits(path)[1:])]
    late = max(gaps, default=OTHERS_EVERY_SECONDS) - OTHERS_EVERY_SECONDS
    print(f"redesign: {right:,} of {pages:,} pages right, {searches} searches, {peak:.0f} MB")
    print(f"other sources: {len(gaps)} checks, at most {late:.2f} s late")


def has_due_pages(workspace: Workspace, source_id: int, until: datetime) -> bool:
    with workspace.store.read() as db:
        return bool(source_pages.due(db, source_id, until, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--no-redesign", action="store_true", help="measure only the first reading")
    options = parser.parse_args()
    pages, fewer = options.pages, options.pages // 10
    with Site() as site, TemporaryDirectory() as folder:
        urls = catalogue.serve(site, range(pages))
        # The first start of a checkout also compiles it.
        first_check(project_in(folder, "warm-up", site), sitemap_source(site, urls[:2]))
        start, _ = first_check(project_in(folder, "start", site), sitemap_source(site, urls[:2]))

        def report(name: str, count: int, *tables: dict[str, Any]) -> Project:
            project = project_in(folder, name, site)
            cpu, peak = first_check(project, *tables)
            print(
                f"{name}: {1000 * (cpu - start) / count:.1f} ms a page, {peak:.0f} MB", flush=True
            )
            return project

        singles = (catalogue.source(f"p{n}", url=url) for n, url in enumerate(urls[:fewer]))
        report(f"{fewer} sources of one page", fewer, *singles)
        report(f"one source of {fewer} pages", fewer, sitemap_source(site, urls[:fewer]))
        table = sitemap_source(site, urls)
        project = report(f"one source of {pages} pages", pages, table)
        if not options.no_redesign:
            redesign(project, site, table, pages)


if __name__ == "__main__":
    main()
