"""Whether many sources keep their schedule, judged by when the sites get their requests.

uv run python -m benchmarks.speed.scale [--sources 10000] [--every 300] [--break 1000]

Every page has changed at every check. Once the start is over, the run watches some whole periods.
With --break, that many sources are then redesigned at one moment.
"""

import argparse
import shutil
import statistics
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from benchmarks.fit.pairs import DEFAULT_CORPUS, Side
from benchmarks.speed.daemon import Installation, Reading, cpu_of, running
from benchmarks.speed.pages import Specimen, edited_pages
from benchmarks.speed.site import Sites
from sentinel.config.schedule import offset_within
from sentinel.model import Page
from tests.support.postgres import Postgres, find_binaries

ON_TIME_SECONDS = 5
SCRAPE_SECONDS = 30


@dataclass(frozen=True)
class Period:
    start: float
    used: Reading
    megabytes: list[float]
    scrape_seconds: list[float]
    server_cpu: float


def watch(sentinel: Installation, seconds: float, server: int | None) -> Period:
    """Samples the memory, and scrapes /metrics as Prometheus would."""
    first, server_cpu = sentinel.read(), cpu_of(server) if server else 0
    megabytes, scrapes = [], []
    while (now := time.time()) < first.seconds + seconds:
        if now >= first.seconds + len(scrapes) * SCRAPE_SECONDS:
            assert b"sentinel_source_records" in sentinel.scrape()
            scrapes.append(time.time() - now)
        megabytes.append(sentinel.megabytes())
        time.sleep(1)
    server_cpu = cpu_of(server) - server_cpu if server else 0
    return Period(first.seconds, sentinel.read() - first, megabytes, scrapes, server_cpu)


def lateness(
    requests: Mapping[str, Sequence[float]], names: Collection[str], start: float, every: int
) -> list[float]:
    """For each source's slot in one period, the seconds until its request, or inf for none."""
    found = []
    for name in names:
        offset = offset_within(timedelta(seconds=every), name).total_seconds()
        slot, times = start + (offset - start) % every, requests[name]
        index = bisect_left(times, slot - 0.001)
        late = times[index] - slot if index < len(times) else every
        found.append(late if late < every / 2 else float("inf"))
    return sorted(found)


def row(title: str, period: Period, late: Sequence[float]) -> str:
    used = period.used
    cost = f"{used.milliseconds_per_check:.1f} ms"
    if period.server_cpu:
        cost += f" + {1000 * period.server_cpu / used.checks:.1f} ms in PostgreSQL"
    cells = (
        title,
        f"{used.checks / used.seconds:.0f}",
        f"{late.count(float('inf'))} of {len(late):,}",
        f"{sum(seconds <= ON_TIME_SECONDS for seconds in late) / len(late):.2%}",
        f"{late[int(0.99 * len(late))]:.1f} s",
        cost,
        f"{statistics.median(period.megabytes):.0f} / {max(period.megabytes):.0f} MB",
        f"{max(period.scrape_seconds):.2f} s",
    )
    return f"| {' | '.join(cells)} |"


def breaks(specimen: Specimen) -> bool:
    """Whether the redesign leaves its wrapper with nothing."""
    page = Page(specimen.version(0, broken=True), content_type="charset=utf-8")
    return not Side(page, specimen.wrapper).rows()


@contextmanager
def postgres() -> Iterator[tuple[str, int]]:
    """A new database's address, and its server's process."""
    server = Postgres(find_binaries())
    with (server.folder / "data/postgresql.conf").open("a") as settings:
        settings.write("fsync = on\n")
    try:
        server.start()
        pid = int((server.folder / "data/postmaster.pid").read_text().split()[0])
        yield server.new_database(), pid
    finally:
        server.stop("immediate")
        shutil.rmtree(server.folder)


def run(options: argparse.Namespace, specimens: Sequence[Specimen]) -> None:
    every = options.every
    places = {f"source-{n}": n // options.per_host for n in range(options.sources)}
    with ExitStack() as stack:
        sites = stack.enter_context(Sites(specimens, hosts=max(places.values()) + 1))
        sources = {
            name: (sites.url("changed", number, name, host), specimens[number].wrapper)
            for name, host in places.items()
            for number in [host % len(specimens)]
        }
        database, server = (None, None)
        if options.workers is not None:
            database, server = stack.enter_context(postgres())
        defaults = {"every": f"{every}s", "host_delay": options.host_delay}
        started = time.time()
        sentinel = stack.enter_context(running(sources, defaults, database, options.workers or 0))
        sentinel.settle()
        settled = time.time()
        print(f"First checks and grouping took {settled - started:.0f} s.", flush=True)
        # A slot that comes within half a period of a source's first check is left out by design.
        time.sleep(max(0, max(t[0] for t in sites.requests().values()) + every / 2 - settled))

        periods = []
        for number in range(1, options.periods + 1):
            periods.append((f"period {number}", watch(sentinel, every, server), set(places)))
        breakable = [breaks(specimen) for specimen in specimens]
        broken = [name for name, host in places.items() if breakable[host % len(specimens)]]
        broken = set(broken[: options.broken])
        if broken:
            sites.redesign(broken)
            title = f"beside {len(broken):,} broken"
            periods.append((title, watch(sentinel, every, server), places.keys() - broken))
        time.sleep(min(every / 2, 2 * ON_TIME_SECONDS))

        requests = sites.requests()
        print("| | checks/s | missed | within 5 s | 99% | CPU a check | memory / peak | /metrics |")
        print("|---|---|---|---|---|---|---|---|")
        for title, period, names in periods:
            print(row(title, period, lateness(requests, names, period.start, every)))
        checks = [line for line in sentinel.checks() if line["source"] not in broken]
        slowest = sorted(line["seconds"] for line in checks[-len(places) + len(broken) :])
        print(f"Healthy sources: {dict(Counter(line['outcome'] for line in checks))}.")
        print(f"99% of their latest checks took up to {slowest[int(0.99 * len(slowest))]:.1f} s.")
        latest = {line["source"]: line["outcome"] for line in sentinel.checks()}
        repaired = {c["source"] for c in sentinel.checks() if c["outcome"] == "repaired"}
        fates = Counter("repaired" if name in repaired else latest[name] for name in broken)
        if broken:
            print(f"Broken sources by now (`ok` is not yet examined): {dict(fates)}.")
        print(f"Errors in the log: {sentinel.complaints()[:5]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=DEFAULT_CORPUS)
    parser.add_argument("--sources", type=int, default=10_000)
    parser.add_argument("--every", type=int, default=300, help="seconds")
    parser.add_argument("--per-host", type=int, default=10, help="how many sources")
    parser.add_argument("--host-delay", default="1s")
    parser.add_argument("--periods", type=int, default=2, help="how many to watch")
    parser.add_argument("--break", type=int, default=0, dest="broken", help="how many sources")
    parser.add_argument("--workers", type=int, help="use PostgreSQL, with this many beside `run`")
    options = parser.parse_args()
    run(options, edited_pages(options.corpus))


if __name__ == "__main__":
    main()
