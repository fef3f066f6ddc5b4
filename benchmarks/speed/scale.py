"""Whether many sources keep their schedule, judged by when the sites get their requests.

uv run python -m benchmarks.speed.scale [--sources 10000] [--every 300] [--break 1000]
uv run python -m benchmarks.speed.scale --sources 100000 --every 3600 --restart --window 900

Every page has changed at every check. Once the start is over, the run watches some windows of time.
With --break, that many sources are then redesigned at one moment. With --restart, the daemon finds
a store in which every source has been checked, and its start is timed.
"""

import argparse
import statistics
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from urllib.error import HTTPError

from benchmarks.fit.pairs import DEFAULT_CORPUS, Side
from benchmarks.speed import copies
from benchmarks.speed.daemon import Installation, Reading, Sources, config_text, cpu_of, running
from benchmarks.speed.pages import Specimen, edited_pages
from benchmarks.speed.site import Sites
from sentinel.config.schedule import offset_within
from sentinel.model import Page
from tests.support.processes import Process
from tests.support.project import eventually

ON_TIME_SECONDS = 5
SCRAPE_SECONDS = 30

Span = tuple[float, float]


@dataclass(frozen=True)
class Period:
    span: Span
    used: Reading
    megabytes: list[float]
    scrape_seconds: list[float]


def watch(sentinel: Installation, seconds: float) -> Period:
    """Samples the memory, and scrapes /metrics as Prometheus would."""
    first = sentinel.read()
    megabytes, scrapes = [], []
    while (now := time.time()) < first.seconds + seconds:
        if now >= first.seconds + len(scrapes) * SCRAPE_SECONDS:
            assert b"sentinel_source_records" in sentinel.scrape()
            scrapes.append(time.time() - now)
        megabytes.append(sentinel.megabytes())
        time.sleep(1)
    return Period(
        (first.seconds, first.seconds + seconds), sentinel.read() - first, megabytes, scrapes
    )


def lateness(
    requests: Mapping[str, Sequence[float]], names: Collection[str], span: Span, every: int
) -> list[float]:
    """For each source's slot in that span, the seconds until its request, or inf for none."""
    found, (start, end) = [], span
    for name in names:
        offset = offset_within(timedelta(seconds=every), name).total_seconds()
        slot, times = start + (offset - start) % every, requests.get(name, ())
        index = bisect_left(times, slot - 0.001)
        late = times[index] - slot if index < len(times) else every
        if slot < end:
            found.append(late if late < every / 2 else float("inf"))
    return sorted(found)


def row(title: str, period: Period, late: Sequence[float]) -> str:
    used = period.used
    cells = (
        title,
        f"{used.checks / used.seconds:.0f}",
        f"{late.count(float('inf'))} of {len(late):,}",
        f"{sum(seconds <= ON_TIME_SECONDS for seconds in late) / len(late):.2%}",
        f"{late[int(0.99 * len(late))]:.1f} s",
        f"{used.milliseconds_per_check:.1f} ms",
        f"{statistics.median(period.megabytes):.0f} / {max(period.megabytes):.0f} MB",
        f"{max(period.scrape_seconds):.2f} s",
    )
    return f"| {' | '.join(cells)} |"


def breaks(specimen: Specimen) -> bool:
    """Whether the redesign leaves its wrapper with nothing."""
    page = Page(specimen.version(0, broken=True), content_type="charset=utf-8")
    return not Side(page, specimen.wrapper).rows()


def spread(sites: Sites, specimens: Sequence[Specimen], places: Mapping[str, int]) -> Sources:
    """`places` has the number of each source's host. A host's pages are all of one specimen."""
    return {
        name: (sites.url("changed", number, name, host), specimens[number].wrapper)
        for name, host in places.items()
        for number in [host % len(specimens)]
    }


def on_hosts(sources: int, per_host: int) -> dict[str, int]:
    """Each name with its host's number. No name is the start of another."""
    return {f"source-{n:07}": n // per_host for n in range(sources)}


@contextmanager
def started(
    sites: Sites, sources: Sources, defaults: Mapping[str, str], every: int
) -> Iterator[Installation]:
    """A daemon that began with an empty store, once it has settled."""
    began = time.time()
    with running(sources, defaults) as sentinel:
        sentinel.settle()
        settled = time.time()
        print(f"First checks and grouping took {settled - began:.0f} s.", flush=True)
        # A slot that comes within half a period of a source's first check is left out by design.
        time.sleep(max(0, max(t[0] for t in sites.requests().values()) + every / 2 - settled))
        yield sentinel


@contextmanager
def restarted(
    sites: Sites, sources: Sources, defaults: Mapping[str, str], every: int, distinct: int
) -> Iterator[Installation]:
    """A daemon that took over a full store. The first `distinct` sources were really checked."""
    names, began, stopped = list(sources), time.time(), 0.0

    def prepare(config: Path) -> None:
        nonlocal stopped
        database, few = f"sqlite:///{config.parent}/sentinel.db", config.with_name("few.toml")
        few.write_text(config_text({n: sources[n] for n in names[:distinct]}, defaults, database))
        originals = {name: names[n % distinct] for n, name in enumerate(names) if n >= distinct}
        copies.fill(config, few, originals, {name: url for name, (url, _) in sources.items()})
        size = (config.parent / "sentinel.db").stat().st_size / 10**9
        print(f"Filling a store of {size:.1f} GB took {time.time() - began:.0f} s.", flush=True)
        stopped = copies.resume_schedules(database, names, timedelta(seconds=every)).timestamp()
        time.sleep(max(0, stopped - time.time()))

    with running(sources, defaults, prepare=prepare) as sentinel:
        daemon = sentinel.processes[0]
        eventually(lambda: _is_ready(daemon))
        ready, cpu = time.time(), cpu_of(daemon.process.pid)
        peak = Path(f"/proc/{daemon.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        print(
            f"Ready {ready - stopped:.1f} s after the restart, with {cpu:.1f} s of CPU and a peak "
            f"of {int(peak) * 1024 / 10**6:.0f} MB.",
            flush=True,
        )
        yield sentinel
        late = lateness(sites.requests(), names, (stopped, ready), every)
        print(f"The {len(late)} slots meanwhile were up to {max(late, default=0):.1f} s late.")


def _is_ready(daemon: Process) -> bool:
    with suppress(HTTPError):
        return bool(daemon.get("/readyz"))
    return False


def run(options: argparse.Namespace, specimens: Sequence[Specimen]) -> None:
    every, window = options.every, min(options.window or options.every, options.every)
    places = on_hosts(options.sources, options.per_host)
    with ExitStack() as stack:
        sites = stack.enter_context(Sites(specimens, hosts=max(places.values()) + 1))
        sources = spread(sites, specimens, places)
        defaults = {"every": f"{every}s", "host_delay": options.host_delay}
        sentinel = stack.enter_context(
            restarted(sites, sources, defaults, every, len(specimens) * options.per_host)
            if options.restart
            else started(sites, sources, defaults, every)
        )
        periods = []
        for number in range(1, (options.periods or (1 if options.restart else 2)) + 1):
            periods.append((f"period {number}", watch(sentinel, window), set(places)))
        breakable = [options.broken and breaks(specimen) for specimen in specimens]
        broken = [name for name, host in places.items() if breakable[host % len(specimens)]]
        broken = set(broken[: options.broken])
        if broken:
            sites.redesign(broken)
            title = f"beside {len(broken):,} broken"
            periods.append((title, watch(sentinel, window), places.keys() - broken))
        time.sleep(min(every / 2, 2 * ON_TIME_SECONDS))

        requests = sites.requests()
        print("| | checks/s | missed | within 5 s | 99% | CPU a check | memory / peak | /metrics |")
        print("|---|---|---|---|---|---|---|---|")
        for title, period, names in periods:
            print(row(title, period, lateness(requests, names, period.span, every)))
        checks = [line for line in sentinel.checks() if line["source"] not in broken]
        slowest = sorted(line["seconds"] for line in checks[-len(places) + len(broken) :])
        print(f"Healthy sources: {dict(Counter(line['outcome'] for line in checks))}.")
        print(f"99% of their latest checks took up to {slowest[int(0.99 * len(slowest))]:.1f} s.")
        latest = {line["source"]: line["outcome"] for line in sentinel.checks()}
        repaired = {c["source"] for c in sentinel.checks() if c["outcome"] == "repaired"}
        fates = Counter("repaired" if name in repaired else latest[name] for name in broken)
        if broken:
            print(f"Broken sources by now (`ok` is not yet examined): {dict(fates)}.")
        used = periods[0][1].used
        searches = len(sentinel.processes[0].events("search.started"))
        print(f"A check stored {used.changes / used.checks:.1f} events. {searches} searches ran.")
        cpu = sentinel.read().daemon_cpu
        size = len(sentinel.scrape()) / 10**6
        cpu = sentinel.read().daemon_cpu - cpu
        print(f"During a scrape of {size:.0f} MB, the daemon used {cpu:.2f} s of CPU.")
        print(f"Errors in the log: {sentinel.complaints()[:5]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=DEFAULT_CORPUS)
    parser.add_argument("--sources", type=int, default=10_000)
    parser.add_argument("--every", type=int, default=300, help="seconds")
    parser.add_argument("--per-host", type=int, default=10, help="how many sources")
    parser.add_argument("--host-delay", default="1s")
    parser.add_argument("--periods", type=int, help="how many to watch: 2, or 1 after --restart")
    parser.add_argument("--window", type=int, help="seconds of each to watch, if not all")
    parser.add_argument("--break", type=int, default=0, dest="broken", help="how many sources")
    parser.add_argument("--restart", action="store_true", help="on a store that is filled first")
    parser.add_argument("--specimens", type=int, help="how many of the corpus's pages, if not all")
    options = parser.parse_args()
    run(options, edited_pages(options.corpus, options.specimens))


if __name__ == "__main__":
    main()
