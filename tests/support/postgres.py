"""A throw-away PostgreSQL server on loopback, and fixtures that give a test a database of its own.

`tests/conftest.py` loads this module as a plugin.
"""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

import pytest

PASSWORD = "hunter2-not-for-logs"
# initdb refuses to run as root.
OWNER = "postgres" if os.geteuid() == 0 else None


def free_port():
    with closing(socket.create_server(("127.0.0.1", 0))) as listener:
        return listener.getsockname()[1]


def find_binaries():
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    found = shutil.which("pg_ctl") or next(reversed(installed), None)
    return Path(found).resolve().parent if found else None


class Postgres:
    def __init__(self, binaries, parent=None):
        self._binaries = binaries
        self._numbers = count()
        # Not under pytest's folder, which only its own user may enter.
        self.folder = Path(tempfile.mkdtemp(prefix="sentinel-postgres-", dir=parent))
        self.port = free_port()
        self.running = False
        (self.folder / "password").write_text(PASSWORD)
        if OWNER:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, OWNER)
        access = ["-U", "sentinel", "--pwfile=password", "--auth=md5"]
        self._run("initdb", "-D", "data", "-E", "UTF8", "--no-locale", "--no-sync", *access)
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\n"
                "unix_socket_directories = ''\nfsync = off\ntimezone = 'Asia/Kathmandu'\n"
            )

    def start(self):
        if not self.running:
            self._run("pg_ctl", "start", "-D", "data", "-l", "log", "--wait", "--timeout=120")
            self.running = True

    def stop(self, mode="fast"):
        """The mode "immediate" is a crash."""
        if self.running:
            self._run("pg_ctl", "stop", "-D", "data", "-m", mode, "--wait", "--timeout=120")
            self.running = False

    def revive(self):
        """Start it if it has ended by itself. Returns whether it takes connections."""
        self.running = (self.folder / "data/postmaster.pid").exists()
        self.start()
        probe = [self._binaries / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        return subprocess.run(probe).returncode == 0

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def url(self, name):
        return f"postgresql://sentinel:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def execute(self, url, statement):
        import psycopg

        with psycopg.connect(url, autocommit=True) as db:
            cursor = db.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, options=""):
        """Its URL."""
        name = f"test_{next(self._numbers)}"
        self.execute(self.url("postgres"), f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def _run(self, program, *arguments):
        command = [self._binaries / program, *arguments]
        done = subprocess.run(command, cwd=self.folder, user=OWNER, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="store every project in PostgreSQL")


@pytest.fixture(autouse=True)
def _project_in_postgres(request):
    if request.config.getoption("--postgres") and "project" in request.fixturenames:
        url = request.getfixturevalue("postgres").new_database()
        always_write(request.getfixturevalue("project"), database=url)


def always_write(project, **top_level):
    """Put these settings in each config that the project writes from now on."""
    project.write = partial(project.write, **top_level)
    return project


@pytest.fixture(scope="session")
def postgres_server():
    pytest.importorskip("psycopg", reason="the `postgres` extra is not installed")
    if not (binaries := find_binaries()):
        pytest.skip("PostgreSQL's server is not installed")
    server = Postgres(binaries)
    try:
        yield server
    finally:
        server.stop("immediate")
        shutil.rmtree(server.folder)


@pytest.fixture
def postgres(postgres_server):
    """The server, running. A test may stop and restart it."""
    postgres_server.start()
    return postgres_server


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """The URL of an empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/odd %?# name.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def any_project(project, database):
    """The project, once on each kind of database."""
    return always_write(project, database=database)
