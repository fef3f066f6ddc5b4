"""Fills an SQLite store as if every source had been checked once, by checking a few and copying.

A copy gets its original's rows with its own name and host in them: the page, the baseline, the
records, the check and the template group. The feed holds only the originals' events.
"""

import asyncio
import sqlite3
import subprocess
import sys
from collections.abc import Mapping
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import zstandard
from sqlalchemy import Table, bindparam, update

from sentinel.config import load_config
from sentinel.config.schedule import Interval, offset_within
from sentinel.service.sources.regroup import Grouper
from sentinel.service.workspace import now, open_workspace, workspace_for
from sentinel.store import Store
from sentinel.store.schema import BASELINES, CHECKS, PAGES, RECORDS, SNAPSHOTS, SOURCES, VERSIONS
from sentinel.workers.runner import InlineRunner

# With the signs after it, so that one address is not taken for the start of another.
_RENAMED = (
    "replace(replace(replace({0}, old_name, new_name), old_host || ':', new_host || ':'),"
    " old_host || '#', new_host || '#')"
)


def fill(config: Path, few: Path, originals: Mapping[str, str], urls: Mapping[str, str]) -> None:
    """`few` is a config of the originals alone. `originals` names the one of each other source."""
    subprocess.run(
        [sys.executable, "-m", "sentinel", "--config", few, "check"],
        check=True,
        capture_output=True,
    )
    with open_workspace(few) as workspace:
        asyncio.run(_group_all(Grouper(workspace, InlineRunner())))
    whole = load_config(config)
    digests = dict(whole.sources.digests())
    hosts = {name: urlsplit(url).hostname for name, url in urls.items()}
    with closing(sqlite3.connect(whole.database.removeprefix("sqlite:///"))) as db:
        db.execute("PRAGMA journal_mode=OFF")
        numbers = dict(db.execute("SELECT name, id FROM sources"))
        rows = [
            (numbers[old], number, old, new, hosts[old], hosts[new], digests[new])
            for number, (new, old) in enumerate(originals.items(), len(numbers) + 1)
        ]
        columns = "old_id, new_id INTEGER PRIMARY KEY, old_name, new_name, old_host, new_host"
        db.execute(f"CREATE TEMP TABLE copies ({columns}, new_digest)")
        db.executemany("INSERT INTO copies VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        for table in (SOURCES, VERSIONS, SNAPSHOTS, PAGES, CHECKS, BASELINES, RECORDS):
            db.execute(_copying(table))
        _copy_groups(db)
        db.commit()
        db.execute("PRAGMA journal_mode=WAL")
    with workspace_for(whole, apply=True):
        pass


def resume_schedules(database: str, names: list[str], every: timedelta) -> datetime:
    """As if a daemon had kept every source on time until the moment that this returns."""
    moment, rows = now() + timedelta(seconds=len(names) / 10_000), []
    for name in names:
        slot = Interval(every, offset_within(every, name)).next_after(moment - every / 2)
        times = dict.fromkeys(("checked_at", "published_at"), slot - every)
        rows.append({"source": name, "due_at": slot, **times})
    with closing(Store(database)) as store, store.write() as db:
        db.execute(update(SOURCES).where(SOURCES.c.name == bindparam("source")), rows)
    return moment


async def _group_all(grouper: Grouper) -> None:
    while await grouper.regroup():
        pass


def _copying(table: Table) -> str:
    """Each source has one snapshot and one check, so a copy's all take its own number."""
    own = dict.fromkeys(("id", "source_id", "snapshot_id"), "new_id")
    own |= {"host": "new_host", "settings_digest": "new_digest"}
    values = ", ".join(
        own.get(name) or f"iif(typeof({kept}) = 'text', {_RENAMED.format(kept)}, {kept})"
        for name in table.c.keys()  # noqa: SIM118
        for kept in [f't."{name}"']
    )
    link = "t.id = old_id" if table is SOURCES else "t.source_id = old_id"
    if table is PAGES:
        link = "t.snapshot_id = (SELECT snapshot_id FROM sources WHERE id = old_id)"
    names = ", ".join(f'"{column.name}"' for column in table.c)
    chosen = f"SELECT {values} FROM copies CROSS JOIN {table.name} t ON {link}"
    return f"INSERT INTO {table.name} ({names}) {chosen}"


def _copy_groups(db: sqlite3.Connection) -> None:
    saved = """
        SELECT old_host, new_host, groups, started_at, group_concat(old_name || ' ' || new_name)
        FROM copies JOIN hosts ON host = old_host GROUP BY new_host"""
    for old, new, groups, started_at, pairs in db.execute(saved).fetchall():
        text = zstandard.decompress(groups).replace(f"{old}:".encode(), f"{new}:".encode())
        for pair in pairs.encode().split(b","):
            text = text.replace(*pair.split())
        row = (new, zstandard.compress(text), started_at)
        db.execute("INSERT INTO hosts (host, groups, started_at) VALUES (?, ?, ?)", row)
