"""A folder with a config, and the commands run on it as a user would."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import ProxyHandler, build_opener

import tomlkit
from click.testing import CliRunner

from sentinel.cli.main import main
from sentinel.service.workspace import open_workspace
from sentinel.store.queries import sources
from tests.support import shop


def eventually(condition, seconds=90):
    """The condition's first true value. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


class Project:
    def __init__(self, folder, site, pool_class=None, may_start_daemon=True):
        self.may_start_daemon = may_start_daemon
        self.folder = folder
        self.site = site
        self.config = folder / "sentinel.toml"
        self.pool_class = pool_class

    def source(self, name="books", **settings):
        """The shop's table, unless `settings` say otherwise. None leaves a setting out."""
        table = {"name": name, "url": self.site.url(f"/{name}"), **shop.TABLE_WRAPPER, **settings}
        return {key: value for key, value in table.items() if value is not None}

    def write(self, *tables, **top_level):
        usual = {"listen": "127.0.0.1:0", "defaults": {"host_delay": "0s"}}
        data = {**usual, **top_level, "sources": list(tables)}
        draft = self.config.with_suffix(".new")
        draft.write_text(tomlkit.dumps(data), encoding="utf-8")
        draft.replace(self.config)

    def declare(self, **settings):
        self.write(self.source(**settings))

    def run(self, *arguments):
        arguments = ["--config", self.config, *arguments]
        return CliRunner().invoke(
            main, list(map(str, arguments)), obj=self.pool_class, catch_exceptions=False
        )

    def lines(self, *arguments):
        result = self.run(*arguments, "--json")
        assert result.exit_code in (0, 1), result.stderr
        return [json.loads(line) for line in result.stdout.split("\n") if line]

    def refusal(self, *arguments):
        result = self.run(*arguments)
        assert result.exit_code == 2, result.output
        return result.stderr

    def check(self, page=None, times=1, **reply):
        """Serve `page` as the source "books", and return the line of its last check."""
        if page is not None:
            self.site.serve("/books", page, **reply)
        return [self.lines("check", "books") for _ in range(times)][-1][0]

    def records(self, name="books"):
        return [line["record"] for line in self.lines("export", name)]

    def status(self, name="books"):
        return next(line for line in self.lines("status") if line["source"] == name)

    def authors(self, name="books"):
        return [line["author"] for line in self.lines("wrappers", "history", name)]

    @contextmanager
    def stored(self, name="books"):
        """A transaction, and the source's row."""
        with open_workspace(self.config) as workspace, workspace.store.write() as db:
            yield db, sources.find(db, name)

    @contextmanager
    def daemon(self):
        assert self.may_start_daemon, "a test that starts a daemon must not be marked `quick`"
        daemon = Daemon(self)
        try:
            daemon.address = eventually(lambda: daemon.events("daemon.started"))[0]["address"]
            yield daemon
        finally:
            daemon.process.kill()
            daemon.process.wait()


class Daemon:
    """`sentinel run` as a process."""

    def __init__(self, project):
        self.log = project.folder / "daemon.log"
        command = [sys.executable, "-m", "sentinel", "--config", project.config, "run"]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(command, stderr=log)

    def events(self, event, **values):
        text = self.log.read_text()
        assert self.process.poll() in (None, 0), text
        lines = map(json.loads, text.split("\n")[:-1])
        return [line for line in lines if (values | {"event": event}).items() <= line.items()]

    def get(self, path):
        with build_opener(ProxyHandler({})).open(self.address + path) as response:
            return response.read().decode()

    def metrics(self):
        samples = (line for line in self.get("/metrics").splitlines() if line[0] != "#")
        return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in samples)}

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)
