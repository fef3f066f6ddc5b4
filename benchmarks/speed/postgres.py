"""What a check costs on PostgreSQL beside SQLite, and what it asks of the server.

uv run python -m benchmarks.speed.postgres [--workers 0] [--sources 300] [--every 15]

One installation on each database runs at the same time, on the same pages, which have changed at
every check. CPU is that of the daemon, its workers, their worker processes and every process of the
server, which has `fsync` on.
"""

import argparse
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.fit.pairs import DEFAULT_CORPUS
from benchmarks.speed.daemon import Installation, cpu_of, running
from benchmarks.speed.pages import edited_pages
from benchmarks.speed.scale import on_hosts, spread
from benchmarks.speed.site import Sites
from tests.support.postgres import Postgres, find_binaries

PER_HOST = 10
WARM_UP_PERIODS = 2
IDLE_SECONDS = 30
_EXECUTED = "SELECT coalesce(sum({}), 0) FROM pg_stat_statements WHERE query ~ '{}'"
_OURS = "FROM pg_stat_database WHERE datname = current_database()"
FIGURES = {
    "statements": _EXECUTED.format("calls", "^ *(SELECT|INSERT|UPDATE|DELETE|WITH)|^\\s+WITH"),
    "transactions": f"SELECT xact_commit {_OURS}",
    "ms waiting for the store's lock": _EXECUTED.format("total_exec_time", "advisory_xact_lock"),
    "ms numbering the feed": _EXECUTED.format("total_exec_time", "FROM new_changes|counters"),
    "KB of write-ahead log": "SELECT (pg_current_wal_lsn() - '0/0') / 1000",
}


@contextmanager
def postgres() -> Iterator[tuple[Postgres, int]]:
    """A server, and its first process."""
    server = Postgres(find_binaries())
    with (server.folder / "data/postgresql.conf").open("a") as settings:
        settings.write("fsync = on\nshared_preload_libraries = 'pg_stat_statements'\n")
    try:
        server.start()
        yield server, int((server.folder / "data/postmaster.pid").read_text().split()[0])
    finally:
        server.stop("immediate")
        shutil.rmtree(server.folder)


def idle(both: Sequence[Installation], server: int) -> None:
    """Prints the share of one core that each takes with nothing due."""
    for each in both:
        # A check that was under way sets its own due time.
        while each.count("SELECT count(lease) + count(DISTINCT due_at) FROM sources") > 1:
            each.put_off_all()
            time.sleep(0.2)
    time.sleep(IDLE_SECONDS / 6)
    first, server_cpu = [each.read() for each in both], cpu_of(server)
    time.sleep(IDLE_SECONDS)
    served = (cpu_of(server) - server_cpu) / IDLE_SECONDS
    alone, shared = (each.read() - was for each, was in zip(both, first, strict=True))
    print(
        f"Idle: {alone.cpu / alone.seconds:.2%} of a core on SQLite, and on PostgreSQL "
        f"{shared.cpu / shared.seconds:.2%} and {served:.2%} in the server."
    )


def run(options: argparse.Namespace) -> None:
    places = on_hosts(options.sources, PER_HOST)
    hosts = max(places.values()) + 1
    specimens = edited_pages(options.corpus, hosts)
    defaults = {"every": f"{options.every}s", "host_delay": "0s"}
    with ExitStack() as stack:
        server, pid = stack.enter_context(postgres())
        url, both = server.new_database(), []
        for database, workers in ((None, 0), (url, options.workers)):
            sources = spread(stack.enter_context(Sites(specimens, hosts)), specimens, places)
            both.append(stack.enter_context(running(sources, defaults, database, workers)))
        server.execute(url, "CREATE EXTENSION pg_stat_statements")
        for each in both:
            each.settle()
        time.sleep(WARM_UP_PERIODS * options.every)

        def figures() -> list[float]:
            query = f"SELECT {', '.join(f'({each})' for each in FIGURES.values())}"
            return [float(value) for value in server.execute(url, query)[0]]

        print(
            "| checks | SQLite | PostgreSQL: Sentinel | its server | ratio |\n|---|---|---|---|---|"
        )
        before, checks = figures(), 0
        for _ in range(options.repeats):
            first, server_cpu = [each.read() for each in both], cpu_of(pid)
            time.sleep(options.periods * options.every)
            alone, shared = (each.read() - was for each, was in zip(both, first, strict=True))
            served = 1000 * (cpu_of(pid) - server_cpu) / shared.checks
            costs = (alone.milliseconds_per_check, shared.milliseconds_per_check, served)
            cells = " | ".join(f"{cost:.2f} ms" for cost in costs)
            ratio = (costs[1] + served) / costs[0]
            print(f"| {alone.checks} and {shared.checks} | {cells} | {ratio:.2f} |", flush=True)
            checks += shared.checks
        for title, was, value in zip(FIGURES, before, figures(), strict=True):
            print(f"For each check: {(value - was) / checks:.3f} {title}")
        idle(both, pid)
        print(f"Errors in the logs: {[line for each in both for line in each.complaints()][:5]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=DEFAULT_CORPUS)
    parser.add_argument("--sources", type=int, default=300)
    parser.add_argument("--every", type=int, default=15, help="seconds")
    parser.add_argument("--workers", type=int, default=0, help="how many beside `run`")
    parser.add_argument("--periods", type=int, default=2, help="how many for each repeat")
    parser.add_argument("--repeats", type=int, default=3)
    run(parser.parse_args())


if __name__ == "__main__":
    main()
