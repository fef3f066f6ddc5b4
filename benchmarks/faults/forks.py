"""Runs commands in forks of a process that has imported them, which would take most of a run."""

import multiprocessing
import os
import sys
from itertools import count
from pathlib import Path

from sentinel.cli.main import main

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(
    ["sentinel.cli.run", "sentinel.cli.worker", "sentinel.daemon.cluster"]
)
_numbers = count()


class Fork:
    def __init__(self, config: Path, command: str) -> None:
        self.log = config.parent / f"{command}-{next(_numbers)}.log"
        self.log.touch()
        self.process = _forks.Process(target=_run, args=(config, command, self.log))
        self.process.start()

    def checks(self) -> int:
        return self.log.read_text().count('"check.finished"')

    def kill(self) -> None:
        self.process.kill()
        self.process.join()

    def stop(self) -> int | None:
        self.process.terminate()
        self.process.join(120)
        return self.process.exitcode


def _run(config: Path, command: str, log: Path) -> None:
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), sys.stderr.fileno())
    main(["--config", str(config), command])
