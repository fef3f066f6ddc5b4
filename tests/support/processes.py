"""Several daemons and workers of one project, as processes."""

import subprocess
import sys
from itertools import count

from tests.support.project import Daemon, eventually

_numbers = count()


class Process(Daemon):
    """Like `Daemon`, with a log of its own and any arguments. Leaving the block kills it."""

    def __init__(self, config, *arguments, python=sys.executable, **options):
        self.log = config.parent / f"{arguments[0]}-{next(_numbers)}.log"
        self._started = "daemon.started" if arguments[0] == "run" else "worker.started"
        command = [python, "-m", "sentinel", "--config", config, *arguments]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(command, stderr=log, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def address(self):
        """Waits for the start."""
        return eventually(lambda: self.events(self._started))[0]["address"]

    def checks(self, **values):
        return self.events("check.finished", **values)
