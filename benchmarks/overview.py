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
    "filter by state": "/?state=review",
    "queue of reviews": "/reviews",
    "a source's page": "/sources/list-50",
    "API, 100 sources": "/api/v1/sources",
}
CHECKS_EACH = 50
REQUESTS = 21
SHARES = {Outcome.OK: 90, Outcome.REVIEW: 5, Outcome.UNAVAILABLE: 4, Outcome.SUSPECT: 1}


def write_config(path: Path, count: int) -> None:
    """Nothing is fetched: no scheduler runs."""
    table = (
        '[[sources]]\nname = "list-{0}"\nurl = "https://site-{1}.example/list/{0}"\nitem = "li"\n'
    )
    path.write_text("".join(table.format(n, n % 400) for n in range(count)))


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
        set_columns(
            db,
            source.id,
            outcome=outcome,
            reasons=reasons,
            review_id=review_id,
            record_count=counts[-1],
            checked_at=moment,
            published_at=moment - timedelta(minutes=rng.randint(1, 59)),
            due_at=moment + timedelta(hours=1),
            template_group=f"site-{number % 400}.example#1",
        )


async def milliseconds(workspace: Workspace) -> dict[str, float]:
    """The median for each path, over HTTP on loopback."""
    metrics, medians = Metrics(), {}
    async with open_checker(workspace, metrics) as checker, aclosing(WorkerPool(1)) as pool:
        app = create_app(Daemon(workspace, checker, pool, metrics, Tokens(), lambda: True))
        listener = listen_on("127.0.0.1", 0, has_token=False)
        client = httpx.AsyncClient(base_url=address_of(listener), trust_env=False)
        async with serving(app, listener), client:
            for title, path in PATHS.items():
                times = []
                for _ in range(REQUESTS):
                    started = time.perf_counter()
                    (await client.get(path)).raise_for_status()
                    times.append(time.perf_counter() - started)
                medians[title] = 1000 * statistics.median(times)
    return medians


def measure(count: int) -> dict[str, float]:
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
    print(f"| request | 100 sources | {count:,} sources | ratio |\n|---|---|---|---|")
    for title in PATHS:
        a, b = few[title], many[title]
        print(f"| {title} | {a:.0f} ms | {b:.0f} ms | {b / a:.1f} |")


if __name__ == "__main__":
    main()
