"""The processes under test, their clock, and waiting for them."""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from benchmarks.faults.forks import Fork
from tests.support.project import eventually

PATIENCE_SECONDS = 300
WITH_POOLS = 0.05
"""The share of lives with real worker processes, whose start costs more than the rest of a life."""


class Processes:
    def __init__(self, config: Path, commands: Sequence[str], seed: int) -> None:
        self.commands = commands
        self.offset = 0.0
        """How many seconds their clock is ahead of the machine's."""
        self._config, self._random = config, random.Random(f"{seed} pools")
        self._running: dict[str, Fork] = {}
        for command in commands:
            self.start(command)

    def __getitem__(self, command: str) -> Fork:
        return self._running[command]

    def __iter__(self) -> Iterator[Fork]:
        return iter(self._running.values())

    def start(self, command: str) -> None:
        with_pools = self._random.random() < WITH_POOLS
        self._running[command] = Fork(self._config, command, self.offset, with_pools=with_pools)

    def kill_all(self) -> None:
        for process in self:
            process.kill()

    def move_clock(self, seconds: float) -> None:
        """As one machine's clock would: the daemon never sees a step before the others have it."""
        self.offset += seconds
        for process in reversed(self._running.values()):
            process.set_clock(self.offset)

    def until(self, awaited: str, condition: Callable[[], object]) -> None:
        def holds() -> object:
            for process in self:
                assert process.process.is_alive(), f"{process.log} ended by itself"
            return condition()

        try:
            eventually(holds, PATIENCE_SECONDS)
        except AssertionError as error:
            raise AssertionError(f"Waiting for {awaited}: {error}") from None

    def until_logged(self, text: str, by: Sequence[Fork], action: Callable[[], object]) -> None:
        """Take the action, and wait until each of these processes has logged the text once more."""
        before = {process: process.count(text) for process in by}
        action()
        self.until(text, lambda: all(each.count(text) > n for each, n in before.items()))

    def until_all_check(self) -> None:
        """After an outage, this shows that each process goes on without a restart."""
        self.until_logged('"check.finished"', list(self), lambda: None)
