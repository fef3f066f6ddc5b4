"""The order of events. The seed fixes the pages and the waits; the machine adds its own chance."""

import os
import random
import signal
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.faults import outages
from benchmarks.faults.audit import Audit
from benchmarks.faults.disk import small_disk
from benchmarks.faults.processes import Processes
from benchmarks.faults.pusher import Pusher
from benchmarks.faults.redesigns import Redesigns
from benchmarks.faults.shelves import DataShelf, PagedShelf, stock
from sentinel.service.leases import LEASE_TIME
from sentinel.store import Store
from sentinel.store.queries import outbox
from tests.support.postgres import Postgres, find_binaries
from tests.support.project import Project
from tests.support.receiver import Receiver
from tests.support.site import Site

MOST_CHECKS_IN_A_LIFE = 20
LONGEST_WAIT_SECONDS = 0.2
"""Between a process's last counted check and its kill. Enough for several more transactions."""
LONGEST_START_SECONDS = 0.5
KILLED_WHILE_STARTING = 0.1
RESTARTED_AT_ONCE = 0.1
"""After the other kills the clock skips a lease's time, which spares waiting for it."""
KILLS_IN_A_ROUND = 100
"""Each round has every other fault once."""
STEP_SECONDS = 3600
DISK_MEGABYTES = 4000
"""A limit only. It is lowered before the disk is filled."""


@dataclass(frozen=True)
class Plan:
    database: str
    kills: int = 1000
    sources: int = 20
    seed: int = 1


def fault_run(
    plan: Plan, folder: Path, say: Callable[[str], None] = print
) -> tuple[Counter[str], list[str]]:
    """The figures, and the problems."""
    with ExitStack() as stack:
        run = _Run(plan, folder, stack, say)
        run.abuse()
        run.settle()
        return run.audit.figures, run.audit.problems


class _Run:
    def __init__(
        self, plan: Plan, folder: Path, stack: ExitStack, say: Callable[[str], None]
    ) -> None:
        self._plan, self._say = plan, say
        self._random = random.Random(plan.seed)
        self._disk = stack.enter_context(small_disk(DISK_MEGABYTES))
        self._receiver = stack.enter_context(Receiver())
        self._project = Project(folder, stack.enter_context(Site()))
        self._shelves = stock(plan.sources, plan.seed)
        self._tables = [
            {"every": "1s", "key": ["title"], **shelf.open_at(self._project.site)}
            for shelf in self._shelves.values()
        ]
        self._redesigns = Redesigns(self._shelves, plan.seed)
        self._file = self._disk / "sentinel.db"
        self._server, self._url = None, f"sqlite:///{self._file}"
        if plan.database == "postgresql":
            self._server = Postgres(find_binaries(), self._disk)
            stack.callback(self._server.stop, "immediate")
            self._server.start()
            self._url = self._server.new_database()
        self._write_config()
        commands = ["run", "worker"] if self._server else ["run"]
        self._processes = Processes(self._project.config, commands, plan.seed)
        pushed = [
            s for s in self._shelves.values() if isinstance(s, PagedShelf) and s.kind == "push"
        ]
        self._pusher = Pusher(pushed, lambda: self._processes["run"].address())
        self._pusher.start()
        stack.callback(self._pusher.stop)
        stack.callback(self._processes.kill_all)
        self.audit = Audit(self._shelves, self._receiver, self._pusher)

    def abuse(self) -> None:
        self._processes.until_all_check()
        self._processes.until("a repair and an incident", self._is_under_way)
        faults, length = self._faults(), min(self._plan.kills, KILLS_IN_A_ROUND)
        for number in range(self._plan.kills):
            for place, (name, fault) in enumerate(faults):
                if number % length == place * length // len(faults):
                    fault()
                    self.audit.figures.update(filter(None, [name]))
            known = set(self.audit.problems)
            self._kill_one()
            for problem in set(self.audit.problems) - known:
                self._say(problem)
            found = f"{self.audit.figures['checks']} checks, {len(self.audit.problems)} problems"
            self._say(f"kill {number + 1}: {found} so far")

    def settle(self) -> None:
        """With the pages held still, every source must catch up, and every message be sent."""
        for shelf in self._shelves.values():
            shelf.frozen = True
        try:
            self._processes.until("each source to catch up", self._at_rest)
            self._pusher.stop()
            self._processes.until("the last delivery", self._delivered)
        except AssertionError as error:
            self.audit.note(
                f"{error}. Behind: {sorted(self._shelves.keys() - self.audit.up_to_date)}"
            )
        for process in self._processes:
            if process.stop():
                self.audit.note(f"{process.log.name}: did not stop cleanly")
        self._look()
        self.audit.conclude(self._project.lines("changes"), self._project.lines("export"))
        for log in self._project.folder.glob("*.log"):
            if "Traceback" in log.read_text():
                self.audit.note(f"{log.name}: has a traceback")

    def _faults(self) -> list[tuple[str | None, Callable[[], None]]]:
        """One round, spread over its kills. A state that one begins lasts over some of them."""
        processes, server = self._processes, self._server
        of_database = (
            [
                ("frozen servers", partial(outages.freeze_server, processes, server)),
                ("server restarts", partial(outages.restart_server, processes, server, "fast")),
                ("server crashes", partial(outages.restart_server, processes, server, "immediate")),
            ]
            if server
            else [
                ("locked files", partial(outages.lock_file, processes, self._file)),
                ("deleted files", partial(outages.delete_files, processes, self._file)),
            ]
        )
        return [
            of_database[0],
            ("receiver outages", self._take_receiver_down),
            ("emptied and cut configs", self._cut_config),
            (None, self._restore_config_and_receiver),
            ("steps back of a running clock", self._step_back),
            ("full disks", partial(outages.fill_disk, processes, self._disk, server)),
            ("steps back before a start", self._step_back_unseen),
            *of_database[1:],
        ]

    def _kill_one(self) -> None:
        processes, chance = self._processes, self._random
        command = chance.choice(processes.commands)
        victim, longest_wait = processes[command], LONGEST_START_SECONDS
        if chance.random() > KILLED_WHILE_STARTING:
            enough, longest_wait = chance.randint(1, MOST_CHECKS_IN_A_LIFE), LONGEST_WAIT_SECONDS
            processes.until("checks", lambda: victim.checks() >= enough)
        time.sleep(chance.uniform(0, longest_wait))
        assert victim.process.is_alive(), f"{victim.log} ended by itself"
        victim.kill()
        self.audit.figures["kills"] += 1
        # Before a new process can cover anything up.
        self._look()
        if chance.random() > RESTARTED_AT_ONCE:
            processes.move_clock(LEASE_TIME.total_seconds() + 1)
        processes.start(command)

    def _write_config(self, *, is_cut: bool = False) -> None:
        """A cut one has lost its channels, and the sources in other formats."""
        hook, shelves = self._receiver.channel, self._shelves
        channels = [hook("everything", events=["changes", "repairs"])]
        channels += [hook(name, sources=[name]) for name, shelf in shelves.items() if shelf.asks]
        kept = [
            t
            for t in self._tables
            if not (is_cut and isinstance(shelves[t["name"]], DataShelf) and t["format"] != "json")
        ]
        self._project.write(
            *kept,
            database=self._url,
            notify=[] if is_cut else channels,
            retention={"checks": 10**6},
            # A killed process's requests count for 15 s by the server's clock, which skips nothing.
            defaults={"host_delay": "0s", "host_concurrency": 200},
        )

    def _reload(self, outcome: str) -> None:
        daemon = self._processes["run"]
        self._processes.until("the daemon's start", daemon.address)
        self._processes.until_logged(
            outcome, [daemon], partial(os.kill, daemon.process.pid, signal.SIGHUP)
        )

    def _take_receiver_down(self) -> None:
        self._receiver.down = True
        self._processes.until("a failed delivery", self._delivery_failed)

    def _cut_config(self) -> None:
        self._processes.until_all_check()
        self._project.config.write_text("")
        self._reload("config.not_reloaded")
        self._write_config(is_cut=True)
        self._reload("config.reloaded")

    def _restore_config_and_receiver(self) -> None:
        self._receiver.down = False
        self._write_config()
        self._reload("config.reloaded")

    def _step_back(self) -> None:
        processes = self._processes
        processes.until_all_check()
        step = partial(processes.move_clock, -STEP_SECONDS)
        processes.until_logged("clock.stepped_back", [processes["run"]], step)
        processes.until_all_check()

    def _step_back_unseen(self) -> None:
        processes = self._processes
        processes.kill_all()
        self._look()
        processes.move_clock(-STEP_SECONDS)
        for command in processes.commands:
            processes.start(command)
        processes.until_all_check()

    def _look(self) -> None:
        # Opened each time: an open file would change what a kill and a deletion leave behind.
        with closing(Store(self._url)) as store:
            self.audit.look(store)
        self._redesigns.follow(self.audit.up_to_date, self.audit.in_review)

    def _is_under_way(self) -> bool:
        time.sleep(1)
        self._look()
        return bool(self.audit.figures["repairs"] and self.audit.figures["incidents"])

    def _at_rest(self) -> bool:
        time.sleep(1)
        self._look()
        return self.audit.up_to_date == set(self._shelves)

    def _delivery_failed(self) -> bool:
        time.sleep(0.2)
        with closing(Store(self._url)) as store, store.read() as db:
            return any(each.failures for each in outbox.subscriptions(db))

    def _delivered(self) -> bool:
        time.sleep(0.2)
        with closing(Store(self._url)) as store, store.write() as db:
            return not any(outbox.waiting_since(db, each) for each in outbox.subscriptions(db))
