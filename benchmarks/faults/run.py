"""The order of events. The seed fixes the pages and the waits; the machine adds its own chance."""

import random
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks.faults.audit import Audit
from benchmarks.faults.disk import filled, small_disk
from benchmarks.faults.forks import Fork
from benchmarks.faults.shelves import Shelf
from sentinel.store import Store
from sentinel.store.queries import outbox
from tests.support.postgres import Postgres, find_binaries
from tests.support.project import Project, eventually
from tests.support.receiver import Receiver
from tests.support.site import Site

MOST_CHECKS_IN_A_LIFE = 50
LONGEST_WAIT_SECONDS = 0.5
"""Between a process's last counted check, or its start, and its kill."""
KILLED_WHILE_STARTING = 0.1
OUTAGE_SECONDS = 3
PATIENCE_SECONDS = 900
ONE_ASKS_IN = 10
SIGNS_OF_A_FULL_DISK = ("disk is full", "No space left")


@dataclass(frozen=True)
class Plan:
    database: str
    kills: int = 200
    sources: int = 200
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
        self._disk = stack.enter_context(small_disk(200 + 6 * plan.kills))
        self._receiver = stack.enter_context(Receiver())
        self._project = Project(folder, stack.enter_context(Site()))
        self._shelves = {
            name: Shelf(name, plan.seed, asks=number % ONE_ASKS_IN == 0)
            for number in range(plan.sources)
            for name in [f"shelf-{number}"]
        }
        self.audit = Audit(self._shelves, self._receiver)
        self._postgres, url = None, f"sqlite:///{self._disk}/sentinel.db"
        if plan.database == "postgresql":
            self._postgres = Postgres(find_binaries(), self._disk)
            stack.callback(self._postgres.stop, "immediate")
            self._postgres.start()
            url = self._postgres.new_database()
        self._configure(url)
        self._commands = ["run", "worker"] if self._postgres else ["run"]
        self._processes = {command: self._start(command) for command in self._commands}
        stack.callback(lambda: [process.kill() for process in self._processes.values()])
        self._store = stack.enter_context(closing(Store(url)))

    def abuse(self) -> None:
        kills = self._plan.kills
        self._until("a repair and an incident", self._is_under_way)
        for number in range(kills):
            # Down over a twentieth of the kills, so that its messages must outlive some.
            self._receiver.down = kills // 4 <= number <= kills // 4 + kills // 20
            if self._receiver.down:
                self._until("a failed delivery", self._delivery_failed)
            if number == kills // 2:
                self._fill_disk()
            if self._postgres and number == 3 * kills // 4:
                self._restart_server()
            self._kill_one()
            self.audit.look(self._store)
            self._say(f"kill {number + 1}: {self.audit.figures['checks']} checks so far")

    def settle(self) -> None:
        """With the pages held still, every source must catch up, and every message sent."""
        self._receiver.down = False
        for shelf in self._shelves.values():
            shelf.frozen = True
        self._until("each source to catch up", self._at_rest)
        self._until("the last delivery", self._delivered)
        for process in self._processes.values():
            if process.stop():
                self.audit.note(f"{process.log.name}: did not stop cleanly")
        self.audit.look(self._store)
        self.audit.conclude(self._project.lines("changes"), self._project.lines("export"))
        for log in self._project.folder.glob("*.log"):
            if "Traceback" in log.read_text():
                self.audit.note(f"{log.name}: has a traceback")

    def _configure(self, url: str) -> None:
        project, hook = self._project, self._receiver.channel
        tables, channels = [], [hook("everything", events=["changes", "repairs"])]
        for name, shelf in self._shelves.items():
            project.site.route(f"/{name}", self._answer_with(shelf))
            sure = 1.0 if shelf.asks else None
            tables.append(project.source(name, every="1s", key=["title"], min_confidence=sure))
            if shelf.asks:
                channels.append(hook(name, sources=[name]))
        project.write(*tables, database=url, notify=channels, retention={"checks": 10**6})

    def _answer_with(self, shelf: Shelf) -> Callable[..., None]:
        # A first extraction is trusted, so no page is redesigned before it is stored.
        learned = self.audit.with_baseline
        return lambda handler: handler.reply(shelf.page(has_baseline=shelf.name in learned))

    def _start(self, command: str) -> Fork:
        return Fork(self._project.config, command)

    def _kill_one(self) -> None:
        command = self._random.choice(self._commands)
        victim = self._processes[command]
        if self._random.random() > KILLED_WHILE_STARTING:
            enough = self._random.randint(1, MOST_CHECKS_IN_A_LIFE)
            self._until("checks", lambda: victim.checks() >= enough)
        time.sleep(self._random.uniform(0, LONGEST_WAIT_SECONDS))
        victim.kill()
        self.audit.figures["kills"] += 1
        self._processes[command] = self._start(command)

    def _fill_disk(self) -> None:
        def complaints() -> int:
            logs = [process.log for process in self._processes.values()]
            logs += [self._postgres.folder / "log"] if self._postgres else []
            return sum(log.read_text().count(sign) for log in logs for sign in SIGNS_OF_A_FULL_DISK)

        self._until_all_check()
        with filled(self._disk):
            self._until("a write that fails", complaints)
            time.sleep(OUTAGE_SECONDS)
        if self._postgres:
            self._until("the server", self._postgres.revive)
        self._until_all_check()
        self.audit.figures["full disks"] += 1

    def _restart_server(self) -> None:
        assert self._postgres
        for mode in ("fast", "immediate"):
            self._until_all_check()
            self._postgres.stop(mode)
            time.sleep(OUTAGE_SECONDS)
            self._postgres.start()
            self.audit.figures["server restarts"] += 1
        self._until_all_check()

    def _until_all_check(self) -> None:
        """After an outage, this shows that each process goes on without a restart."""
        before = {each: each.checks() for each in self._processes.values()}
        self._until("new checks", lambda: all(p.checks() > n for p, n in before.items()))

    def _until(self, awaited: str, condition: Callable[[], object]) -> None:
        def holds() -> object:
            for process in self._processes.values():
                assert process.process.is_alive(), f"{process.log} ended by itself"
            return condition()

        try:
            eventually(holds, PATIENCE_SECONDS)
        except AssertionError as error:
            raise AssertionError(f"Waiting for {awaited}: {error}") from None

    def _is_under_way(self) -> bool:
        time.sleep(1)
        self.audit.look(self._store)
        return bool(self.audit.figures["repairs"] and self.audit.figures["incidents"])

    def _delivery_failed(self) -> bool:
        with self._store.read() as db:
            return any(each.failures for each in outbox.subscriptions(db))

    def _at_rest(self) -> bool:
        time.sleep(1)
        self.audit.look(self._store)
        return self.audit.up_to_date == set(self._shelves)

    def _delivered(self) -> bool:
        with self._store.read() as db:
            return not any(outbox.waiting_since(db, each) for each in outbox.subscriptions(db))
