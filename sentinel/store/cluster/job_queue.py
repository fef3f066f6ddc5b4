"""The queue of due checks on PostgreSQL, kept by Procrastinate.

A job only says "look at this source". Due times and leases stay in `sources`, so a job that is
lost is queued again, and one that is doubled finds nothing to do.
"""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any, LiteralString

import psycopg
from procrastinate import App, JobContext, PsycopgConnector, exceptions, jobs, manager
from procrastinate.types import JSONDict
from psycopg_pool import AsyncConnectionPool

from sentinel.store.db.backend import StoreError
from sentinel.store.db.postgres import Postgres

# Not LISTEN: Procrastinate does not notice when its listener has died with the server.
POLL_SECONDS = 0.1
CONNECTIONS = 4
"""For each process. The queue's statements are short, and a server allows about 100."""
WAIT_SECONDS = 5
"""For a connection. After that the server counts as unavailable."""
# One that wakes after it was forgotten fails, and has to register again.
FORGET_WORKER_SECONDS = 24 * 3600
NEVER_SECONDS = 10**9

_PENDING = (
    "SELECT args->>'source' AS name FROM procrastinate_jobs WHERE status IN ('todo', 'doing')"
)
_DROP_ABANDONED = """
    DELETE FROM procrastinate_jobs job
    WHERE status = 'doing'
      AND EXISTS (SELECT FROM procrastinate_events
                  WHERE job_id = job.id AND type = 'started'
                    AND at NOT BETWEEN now() - %(age)s AND now() + %(age)s)
      AND NOT EXISTS (SELECT FROM sources
                      WHERE name = job.args->>'source' AND leased_until >= %(now)s)
"""

# It warns of each attempt to reconnect. The outage itself is logged once, as a StoreError.
logging.getLogger("psycopg.pool").setLevel(logging.ERROR)


class _Jobs(manager.JobManager):
    """A job manager whose bookkeeping may fail: an unfinished job is dropped later."""

    last_fetch = float("-inf")

    async def fetch_job(self, *args: Any, **kwargs: Any) -> jobs.Job | None:
        job = await super().fetch_job(*args, **kwargs)
        self.last_fetch = time.monotonic()
        return job

    async def finish_job(self, job: jobs.Job, status: jobs.Status, delete_job: bool) -> None:
        with suppress(exceptions.ConnectorException):
            await super().finish_job(job, status, delete_job)

    async def update_heartbeat(self, worker_id: int) -> None:
        with suppress(exceptions.ConnectorException):
            await super().update_heartbeat(worker_id)


class Queue:
    """The jobs of due checks, which any process on the database may take."""

    def __init__(self, server: Postgres, app: App) -> None:
        self._server = server
        self._app = app
        self._jobs = app.job_manager = _Jobs(app.connector)
        self._task = app.task(name="check", pass_context=True)(_run_job)

    @property
    def last_fetch(self) -> float:
        """When this process last asked for a job and got an answer, by the monotonic clock."""
        return self._jobs.last_fetch

    async def pending(self) -> set[str]:
        """The sources that have a job, waiting or running."""
        return {row["name"] for row in await self.rows(_PENDING)}

    async def add(self, names: Sequence[str]) -> None:
        batch: list[JSONDict] = [{"source": name} for name in names]
        with self._store_errors():
            await self._task.batch_defer_async(*batch)

    async def drop_abandoned(self, age: timedelta, now: datetime) -> None:
        """Drop the jobs that were taken `age` ago, and whose source nobody holds."""
        with self._store_errors():
            await self._app.connector.execute_query_async(_DROP_ABANDONED, age=age, now=now)

    async def work(
        self, check: Callable[[str], Awaitable[None]], most_at_once: int, grace_seconds: float
    ) -> None:
        """Take jobs until cancelled, or until the server is lost."""
        try:
            with self._store_errors():
                await self._app.run_worker_async(
                    concurrency=most_at_once,
                    additional_context={"check": check},
                    delete_jobs="always",
                    listen_notify=False,
                    fetch_job_polling_interval=POLL_SECONDS,
                    abort_job_polling_interval=NEVER_SECONDS,
                    stalled_worker_timeout=FORGET_WORKER_SECONDS,
                    shutdown_graceful_timeout=grace_seconds,
                    install_signal_handlers=False,
                )
        finally:
            self._jobs.last_fetch = float("-inf")

    async def rows(self, query: LiteralString, **values: Any) -> list[dict[str, Any]]:
        """One statement, committed by itself."""
        with self._store_errors():
            return await self._app.connector.execute_query_all_async(query, **values)

    @contextmanager
    def _store_errors(self) -> Iterator[None]:
        try:
            yield
        except exceptions.ConnectorException as error:
            cause = self._server.explain(error.__cause__ or error).rstrip(".")
            raise StoreError(f"{self._server.place}: {cause}.") from error


@asynccontextmanager
async def open_queue(url: str) -> AsyncIterator[Queue]:
    """Connect to the queue. Its tables must exist: see `queue_schema`."""
    server = Postgres(url)
    pool: AsyncConnectionPool[Any] = AsyncConnectionPool(
        # With autocommit, a process that freezes holds no lock.
        kwargs=server.options | {"autocommit": True},
        configure=_commit_without_waiting,
        min_size=1,
        max_size=CONNECTIONS,
        timeout=WAIT_SECONDS,
        # Past this the next use tries afresh. Its own retries would get rarer and rarer.
        reconnect_timeout=WAIT_SECONDS,
        open=False,
    )
    async with pool, App(connector=PsycopgConnector()).open_async(pool) as app:
        yield Queue(server, app)


async def _run_job(context: JobContext, source: str) -> None:
    await context.additional_context["check"](source)


async def _commit_without_waiting(connection: psycopg.AsyncConnection[Any]) -> None:
    await connection.execute("SET synchronous_commit = off")
