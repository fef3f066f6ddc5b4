"""What happens to the database while the processes run. Each outage ends with them at work."""

import signal
import sqlite3
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil

from benchmarks.faults.disk import filled
from benchmarks.faults.processes import Processes
from tests.support.postgres import Postgres

OUTAGE_SECONDS = 3
SIGNS_OF_A_FULL_DISK = ("disk is full", "No space left")


def fill_disk(processes: Processes, disk: Path, server: Postgres | None) -> None:
    def complaints() -> int:
        logs = [process.log for process in processes] + ([server.folder / "log"] if server else [])
        return sum(log.read_text().count(sign) for log in logs for sign in SIGNS_OF_A_FULL_DISK)

    processes.until_all_check()
    before = complaints()
    with filled(disk):
        processes.until("a write that fails", lambda: complaints() > before)
        time.sleep(OUTAGE_SECONDS)
    if server:
        processes.until("the server", server.revive)
    processes.until_all_check()


def restart_server(processes: Processes, server: Postgres, mode: str) -> None:
    processes.until_all_check()
    server.stop(mode)
    time.sleep(OUTAGE_SECONDS)
    server.start()
    processes.until_all_check()


def freeze_server(processes: Processes, server: Postgres) -> None:
    """The kernel still accepts its connections. Each process must report it."""
    leader = psutil.Process(int((server.folder / "data/postmaster.pid").read_text().split()[0]))

    def freeze() -> None:
        _freeze(leader, frozen)
        for child in leader.children():
            _freeze(child, frozen)

    processes.until_all_check()
    with ExitStack() as frozen:
        processes.until_logged("does not answer", list(processes), freeze)
    processes.until_all_check()


def lock_file(processes: Processes, file: Path) -> None:
    """As a process that froze in a transaction would. Writers wait 30 s, and must report it."""
    processes.until_all_check()
    with closing(sqlite3.connect(file, 120, isolation_level=None)) as db:
        processes.until_logged("is locked", list(processes), lambda: db.execute("BEGIN IMMEDIATE"))
    processes.until_all_check()


def delete_files(processes: Processes, file: Path) -> None:
    """And put the copy that the daemon rescues in their place."""
    processes.until_all_check()
    for suffix in ("", "-wal", "-shm"):
        Path(f"{file}{suffix}").unlink()

    def is_rescued() -> bool:
        held = psutil.Process(processes["run"].process.pid).open_files()
        return any(file.parent.glob("*-rescued-*")) and not any(
            each.path.startswith(str(file.parent)) for each in held
        )

    processes.until("the rescued copy", is_rescued)
    next(file.parent.glob("*-rescued-*.db")).rename(file)
    processes.until_all_check()


def _freeze(process: psutil.Process, until: ExitStack) -> None:
    with suppress(psutil.NoSuchProcess):
        process.send_signal(signal.SIGSTOP)
        until.callback(process.send_signal, signal.SIGCONT)
