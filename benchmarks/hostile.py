"""Whether hostile pages cost a daemon its memory, or healthy sources their schedule.

uv run python -m benchmarks.hostile

The daemon runs twice with its default limits: with healthy sources alone, and beside the five
hostile pages, which come due again every ten seconds. Each healthy page changes with every request,
so each check needs a worker.
"""

import argparse
import signal
import statistics
import time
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


def run(healthy: int, seconds: float, *, with_hostile: bool) -> Run:
    with ExitStack() as stack:
        site, bad_site = stack.enter_context(Site()), stack.enter_context(Site())
        project = Project(Path(stack.enter_context(TemporaryDirectory())), site)
        names = [f"healthy-{number}" for number in range(healthy)]
        tables = [
            project.source(name, url=changing(site, name), every=f"{EVERY}s") for name in names
        ]
        urls = hostile.serve(bad_site) if with_hostile else {}
        # A page that stays the same is refused from memory, at no cost.
        changing(bad_site, "bold", page=hostile.UNCLOSED_BOLD.decode())
        project.write(*tables)
        daemon = stack.enter_context(project.daemon())
        time.sleep(SETTLING_SECONDS)
        project.write(*tables, *(project.source(n, url=u, every="10s") for n, u in urls.items()))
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
        refusals = {name: daemon.events("check.finished", source=name)[0] for name in urls}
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
    for title, with_hostile in (("healthy alone", False), ("beside hostile pages", True)):
        result = run(arguments.healthy, arguments.seconds, with_hostile=with_hostile)
        late = result.lateness
        print(
            f"| {title} | {len(late)} | {sum(seconds > EVERY for seconds in late)} "
            f"| {statistics.median(late):.2f} s | {max(late):.2f} s | {result.megabytes:.0f} MB |"
        )
    print()
    for name, line in result.refusals.items():
        print(f"{name}: {line['outcome']} after {line['seconds']:.1f} s. {line['reasons'][0]}")


if __name__ == "__main__":
    main()
