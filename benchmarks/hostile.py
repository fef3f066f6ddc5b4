"""Whether hostile pages cost a daemon its memory, or healthy sources their schedule.

uv run python -m benchmarks.hostile

The daemon runs three times with its default limits: with healthy sources alone, beside the five
hostile pages, and beside six slow ones. Those come due again every ten seconds. Each healthy page
changes with every request, so each check needs a worker.
"""

import argparse
import signal
import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from sentinel.config import load_config
from tests.fetch import hostile
from tests.support import shop
from tests.support.project import Project
from tests.support.site import Site

EVERY = 2
SETTLING_SECONDS = 3 * EVERY
TABLE = shop.table()


@dataclass
class Run:
    lateness: list[float]
    """For each healthy check, the seconds from its slot to its stored outcome."""
    megabytes: float
    refusals: dict[str, dict[str, Any]]


def changing(site: Site, name: str, page: str = TABLE) -> str:
    numbers = count()
    return site.route(f"/{name}", lambda handler: handler.reply(f"{page}<!--{next(numbers)}-->"))


def hostile_sources(site: Site) -> list[dict[str, Any]]:
    urls = hostile.serve(site)
    # A page that stays the same is refused from memory, at no cost.
    changing(site, "bold", page=hostile.UNCLOSED_BOLD.decode())
    return [{"name": name, "url": url} for name, url in urls.items()]


def slow_sources(site: Site) -> list[dict[str, Any]]:
    page, wrapper = shop.page(hostile.UNCLOSED_DIVS), {"item": "div.r", "fields": {"text": {}}}
    names = (f"slow-{number}" for number in range(6))
    return [{"name": name, "url": changing(site, name, page), **wrapper} for name in names]


def run(healthy: int, seconds: float, neighbours: Callable[[Site], list[dict[str, Any]]]) -> Run:
    with ExitStack() as stack:
        site, bad_site = stack.enter_context(Site()), stack.enter_context(Site())
        project = Project(Path(stack.enter_context(TemporaryDirectory())), site)
        names = [f"healthy-{number}" for number in range(healthy)]
        tables = [
            project.source(name, url=changing(site, name), every=f"{EVERY}s") for name in names
        ]
        others = [project.source(**each, every="10s") for each in neighbours(bad_site)]
        project.write(*tables)
        daemon = stack.enter_context(project.daemon())
        time.sleep(SETTLING_SECONDS)
        project.write(*tables, *others)
        daemon.process.send_signal(signal.SIGHUP)
        started, process, most = time.time(), psutil.Process(daemon.process.pid), 0
        while time.time() < started + seconds + SETTLING_SECONDS:
            most = max(most, peak_memory(process))
            time.sleep(0.02)
        lateness = []
        for name, source in load_config(project.config).sources.items():
            if name in names:
                done = [
                    ended(line)
                    for line in daemon.events("check.finished", source=name, outcome="ok")
                ]
                first = started + (source.schedule.offset.total_seconds() - started) % EVERY
                for slot in (first + n * EVERY for n in range(int(seconds // EVERY))):
                    lateness.append(min((t - slot for t in done if t > slot), default=float("inf")))
        refusals = {
            line["source"]: line
            for line in reversed(daemon.events("check.finished", outcome="unavailable"))
        }
        daemon.stop()
    return Run(lateness, most / 10**6, refusals)


def ended(line: dict[str, Any]) -> float:
    return datetime.fromisoformat(line["timestamp"]).timestamp()


def peak_memory(process: psutil.Process) -> int:
    """Linux keeps the true peak. Elsewhere a short one can fall between two samples."""
    with suppress(OSError, IndexError):
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024
    return process.memory_info().rss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--healthy", type=int, default=20, help="how many healthy sources")
    parser.add_argument("--seconds", type=int, default=40, help="over the `timeout` of 30")
    arguments = parser.parse_args()
    print("| run | slots | missed | median lateness | worst | daemon's peak memory |")
    print("|---|---|---|---|---|---|")
    refusals = {}
    for title, neighbours in (
        ("healthy alone", lambda _: []),
        ("beside hostile pages", hostile_sources),
        ("beside slow pages", slow_sources),
    ):
        result = run(arguments.healthy, arguments.seconds, neighbours)
        refusals |= result.refusals
        late = result.lateness
        print(
            f"| {title} | {len(late)} | {sum(seconds > EVERY for seconds in late)} "
            f"| {statistics.median(late):.2f} s | {max(late):.2f} s | {result.megabytes:.0f} MB |"
        )
    print()
    for name, line in refusals.items():
        print(f"{name}: {line['outcome']} after {line['seconds']:.1f} s. {line['reasons'][0]}")


if __name__ == "__main__":
    main()
