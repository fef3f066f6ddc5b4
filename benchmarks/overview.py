"""How long the web UI and the API take to answer, with few sources and with many.

uv run python -m benchmarks.overview
"""

import argparse
import asyncio
import random
import statistics
import time
from contextlib import aclosing
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import httpx
from sqlalchemy import Connection, insert

from sentinel.daemon.checker_setup import open_checker
from sentinel.model import Candidate, Field, Outcome, Wrapper
from sentinel.service.workspace import Workspace, now, open_workspace
from sentinel.store.queries import reviews, sources
from sentinel.store.schema import CHECKS
from sentinel.telemetry import Metrics
from sentinel.web.app import create_app
from sentinel.web.auth import Tokens
from sentinel.web.context import Daemon
from sentinel.web.server import address_of, listen_on, serving
from sentinel.workers.pool import WorkerPool
from tests.support.rows import set_columns

PATHS = {
    "overview": "/",
    "its last page": "/?page=99999",
    "search": "/?q=site-3+list",
    "search, not ASCII": "/?q=ärzte",
    "in review": "/?state=review",
    "broken": "/?state=broken",
    "stale": "/?state=stale",
    "removed": "/?state=removed",
    "by tag": "/?tag=team-3",
    "file is behind": "/?behind=true",
    "oldest data first": "/?sort=age",
    "most records first": "/?sort=records",
    "search, tag, stale and age": "/?q=ärzte+list&tag=team-3&state=stale&sort=age",
    "queue of reviews": "/reviews",
    "a source's page": "/sources/list-50",
    "API, 100 sources": "/api/v1/sources",
    "API, the stale": "/api/v1/sources?stale=true",
}
CHECKS_EACH = 50
REQUESTS = 11
TARGET_MS = 300
OVERDUE, REMOVED, BEHIND = 0.05, 0.02, 0.1
"""Shares of the sources."""
SHARES = {Outcome.OK: 90, Outcome.REVIEW: 5, Outcome.UNAVAILABLE: 4, Outcome.SUSPECT: 1}


def write_config(path: Path, count: int) -> None:
    """Nothing is fetched: no scheduler runs."""
    table = (
        '[[sources]]\nname = "{kind}-{n}"\nurl = "https://site-{site}.example/list/{n}"\n'
        'item = "li"\ntags = ["team-{team}", "site-{site}"]\n'
    )
    tables = (
        table.format(kind="Ärzte" if n % 10 == 3 else "list", n=n, site=n % 400, team=n % 20)
        for n in range(count)
    )
    path.write_text("".join(tables), encoding="utf-8")


def invent_history(db: Connection, names: list[str]) -> None:
    rng, moment = random.Random(0), now()
    records = tuple({"text": f"Entry {n}"} for n in range(100))
    candidates = (Candidate(Wrapper("p", {"text": Field()}), records, 0.6),) * 3
    for number, name in enumerate(names):
        source = sources.find(db, name)
        assert source is not None
        (outcome,) = rng.choices(list(SHARES), list(SHARES.values()))
        reasons = () if outcome.publishes else ('`item` ("li") matches nothing.',)
        counts = [rng.randint(60, 100) for _ in range(CHECKS_EACH)]
        past = {"source_id": source.id, "checked_at": moment, "notable": False, "reasons": ()}
        db.execute(insert(CHECKS), [{**past, "outcome": "ok", "record_count": n} for n in counts])
        review_id = None
        if outcome is Outcome.REVIEW:
            times = {"opened_at": moment, "updated_at": moment}
            review_id = reviews.add(
                db, source_id=source.id, reasons=reasons, candidates=candidates, **times
            )
        late = timedelta(days=1 if rng.random() < OVERDUE else 0)
        set_columns(
            db,
            source.id,
            outcome=outcome,
            reasons=reasons,
            review_id=review_id,
            record_count=counts[-1],
            checked_at=moment,
            published_at=moment - late - timedelta(minutes=rng.randint(1, 59)),
            due_at=moment - late + timedelta(hours=1),
            file_behind=rng.random() < BEHIND,
            template_group=f"site-{number % 400}.example#1",
        )
        if outcome.publishes and rng.random() < REMOVED:
            sources.retire(db, source.id)


class Cost(NamedTuple):
    """In milliseconds. Other work on the machine adds to the wait, and hardly to the CPU time."""

    wait: float
    cpu: float


async def milliseconds(workspace: Workspace) -> dict[str, Cost]:
    """The median for each path, over HTTP on loopback."""
    metrics, medians = Metrics(), {}
    async with open_checker(workspace, metrics) as checker, aclosing(WorkerPool(1)) as pool:
        app = create_app(Daemon(workspace, checker, pool, metrics, Tokens(), lambda: True))
        listener = listen_on("127.0.0.1", 0, has_token=False)
        client = httpx.AsyncClient(base_url=address_of(listener), trust_env=False)
        async with serving(app, listener), client:
            for title, path in PATHS.items():
                waits, cpus = [], []
                for _ in range(REQUESTS):
                    started, used = time.perf_counter(), time.process_time()
                    (await client.get(path)).raise_for_status()
                    waits.append(1000 * (time.perf_counter() - started))
                    cpus.append(1000 * (time.process_time() - used))
                medians[title] = Cost(statistics.median(waits), statistics.median(cpus))
    return medians


def measure(count: int) -> dict[str, Cost]:
    with TemporaryDirectory() as folder:
        config = Path(folder, "sentinel.toml")
        write_config(config, count)
        with open_workspace(config) as workspace:
            with workspace.store.write() as db:
                invent_history(db, list(workspace.config.sources))
            return asyncio.run(milliseconds(workspace))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", type=int, default=10_000)
    count = parser.parse_args().sources
    few, many = measure(100), measure(count)
    print(f"| request | CPU, 100 sources | CPU, {count:,} | ratio | wait, {count:,} |")
    print("|---|---|---|---|---|")
    for title in PATHS:
        a, (wait, b) = few[title].cpu, many[title]
        print(f"| {title} | {a:.0f} ms | {b:.0f} ms | {b / a:.1f} | {wait:.0f} ms |")
    if slow := [title for title in PATHS if many[title].wait >= TARGET_MS]:
        raise SystemExit(f"Over {TARGET_MS} ms: {', '.join(slow)}.")


if __name__ == "__main__":
    main()
