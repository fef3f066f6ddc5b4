"""The real daemon and its workers, watched from outside."""

import json
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple, dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from operator import sub
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import ProxyHandler, build_opener

import psutil
from sqlalchemy import Engine, create_engine, inspect, text, update

from sentinel.config.toml.writer import wrapper_toml
from sentinel.model import Wrapper
from sentinel.store.schema import SOURCES
from tests.support.processes import Process
from tests.support.project import eventually

Sources = Mapping[str, tuple[str, Wrapper]]
"""Each name's address and wrapper."""

PATIENCE_SECONDS = 1800


@dataclass(frozen=True)
class Reading:
    """The counters at one moment, or what they gained between two."""

    seconds: float
    cpu: float
    daemon_cpu: float
    routine_cpu: float
    """Of the workers that extract and verify. The rest of `cpu` goes to searches."""
    ended_cpu: float
    """Of workers of either kind that have ended. A busy machine has many, as jobs seem slow."""
    checks: int
    snapshots: int
    changes: int

    def __sub__(self, earlier: "Reading") -> "Reading":
        return Reading(*map(sub, astuple(self), astuple(earlier)))

    @property
    def milliseconds_per_check(self) -> float:
        return 1000 * self.cpu / self.checks


class Installation:
    def __init__(self, config: Path, processes: Sequence[Process], store: Engine) -> None:
        self.config, self.processes, self._store = config, processes, store
        self._metrics = f"{processes[0].address}/metrics"

    def scrape(self) -> bytes:
        with build_opener(ProxyHandler({})).open(self._metrics) as response:
            return bytes(response.read())

    def count(self, query: str) -> int:
        with self._store.connect() as db:
            return db.scalar(text(query)) or 0

    def make_due(self, names: Collection[str]) -> None:
        with self._store.begin() as db:
            chosen = update(SOURCES).where(SOURCES.c.name.in_(names))
            db.execute(chosen.values(due_at=datetime.now(UTC)))

    def put_off_all(self) -> None:
        """No source is checked unasked, not even one in trouble."""
        with self._store.begin() as db:
            db.execute(update(SOURCES).values(due_at=datetime.now(UTC) + timedelta(days=1)))

    def read(self) -> Reading:
        tables = ("checks", "snapshots", "changes")
        query = ", ".join(f"(SELECT coalesce(max(id), 0) FROM {table})" for table in tables)
        with self._store.connect() as db:
            counts = db.execute(text(f"SELECT {query}")).one()
        pids = [each.process.pid for each in self.processes]
        own = sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)
        ended = sum(sum(psutil.Process(pid).cpu_times()[2:4]) for pid in pids)
        routine = 0.0
        for process in (process for pid in pids for process in _family(pid)[1:]):
            with suppress(psutil.Error, OSError):
                if not _has_searched(process):
                    routine += sum(process.cpu_times()[:2])
        return Reading(time.time(), sum(map(cpu_of, pids)), own, routine, ended, *counts)

    def megabytes(self) -> float:
        """Resident, so a library that several processes share counts for each."""
        total = 0
        for process in (p for each in self.processes for p in _family(each.process.pid)):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total / 10**6

    def checks(self) -> list[dict[str, Any]]:
        return [line for each in self.processes for line in each.checks()]

    def complaints(self) -> list[dict[str, Any]]:
        lines = (line for each in self.processes for line in each.log.read_text().splitlines())
        return [json.loads(line) for line in lines if '"level": "error"' in line]

    def settle(self) -> None:
        """Wait out the start: each source's first check, and the grouping of its host."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.count("SELECT count(*) FROM sources WHERE checked_at IS NULL") or self._grouping:
            if time.monotonic() > deadline or self.processes[0].process.poll() is not None:
                raise SystemExit(f"The first checks did not end. {self.complaints()[:3]}")
            time.sleep(2)

    @property
    def _grouping(self) -> bool:
        """A checkout from before that table is taken to be done."""
        with self._store.connect() as db:
            has_table = inspect(db).has_table("changed_hosts")
        return has_table and self.count("SELECT count(*) FROM changed_hosts") > 0


@contextmanager
def running(
    sources: Sources,
    defaults: Mapping[str, object],
    database: str | None = None,
    workers: int = 0,
    checkout: Path | None = None,
    prepare: Callable[[Path], None] = lambda _: None,
) -> Iterator[Installation]:
    """Runs this tree, or another `checkout` from its own .venv. `prepare` first gets the config."""
    other = {"python": checkout / ".venv/bin/python", "cwd": checkout} if checkout else {}
    with ExitStack() as stack:
        config = Path(stack.enter_context(TemporaryDirectory())) / "sentinel.toml"
        database = database or f"sqlite:///{config.parent}/sentinel.db"
        config.write_text(config_text(sources, defaults, database))
        prepare(config)
        processes = []
        for command in ["run", *["worker"] * workers]:
            processes.append(stack.enter_context(Process(config, command, **other)))
            event = "daemon.started" if command == "run" else "worker.started"
            eventually(partial(processes[-1].events, event), PATIENCE_SECONDS)
        # Not a Store, which would migrate the database of an older checkout.
        store = create_engine(database.replace("postgresql:", "postgresql+psycopg:"))
        stack.callback(store.dispose)
        yield Installation(config, processes, store)


def cpu_of(pid: int) -> float:
    """User and system seconds of a process and all that it started, living or ended."""
    total = 0.0
    for process in _family(pid):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def _has_searched(worker: psutil.Process) -> bool:
    """Only a search loads numpy."""
    return "numpy" in Path(f"/proc/{worker.pid}/maps").read_text()


def _family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def config_text(sources: Sources, defaults: Mapping[str, object], database: str) -> str:
    lines = [f'database = "{database}"', 'listen = "127.0.0.1:0"', "[defaults]"]
    lines += (f"{key} = {json.dumps(value)}" for key, value in defaults.items())
    wrappers = {id(wrapper): wrapper for _, wrapper in sources.values()}
    written = {key: wrapper_toml(wrapper) for key, wrapper in wrappers.items()}
    for name, (url, wrapper) in sources.items():
        lines += ("[[sources]]", f'name = "{name}"', f'url = "{url}"', written[id(wrapper)])
    return "\n".join(lines)
