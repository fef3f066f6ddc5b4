"""Databases that can only be read, and SQLite files that change under an open store."""

import os
import shutil
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from sentinel.store import Store, StoreError
from sentinel.store.queries import sources
from sentinel.store.schema import Declaration
from tests.support import shop
from tests.support.inline import InlinePool
from tests.support.postgres import always_write
from tests.support.project import Project

NOBODY = 65534


def add(store, name):
    with store.write() as db:
        sources.add(db, name, Declaration(""))


def names(store):
    with store.read() as db:
        return set(sources.settings_digests(db))


@pytest.fixture
def store(tmp_path):
    with closing(Store(f"sqlite:///{tmp_path}/a.db")) as opened:
        add(opened, "first")
        yield opened


@pytest.mark.parametrize("deleted", ["a.db-wal", "a.db-shm", "a.db-*"])
def test_a_deleted_log_loses_nothing(store, tmp_path, deleted):
    for file in list(tmp_path.glob(deleted)):
        file.unlink()
    add(store, "second")
    with closing(Store(f"sqlite:///{tmp_path}/a.db")) as other:
        assert names(other) == {"first", "second"}


@pytest.mark.parametrize("deleted", ["a.db", "a.db*"])
def test_nothing_is_written_to_a_deleted_file_and_its_copy_takes_its_place(
    store, tmp_path, deleted
):
    for file in list(tmp_path.glob(deleted)):
        file.unlink()
    for _ in range(2):
        with pytest.raises(StoreError, match=r"was deleted or moved.* rename a-rescued-"):
            add(store, "lost")
    (copy,) = tmp_path.glob("a-rescued-*")
    copy.rename(tmp_path / "a.db")
    add(store, "second")
    assert names(store) == {"first", "second"}


def test_a_file_that_is_still_being_copied_into_place_is_left_alone(store, tmp_path):
    for file in list(tmp_path.iterdir()):
        file.unlink()
    (tmp_path / "a.db").touch()
    with pytest.raises(StoreError, match="was replaced"):
        names(store)
    assert (tmp_path / "a.db").stat().st_size == 0
    with closing(Store(f"sqlite:///{tmp_path}/a.db")) as other:
        add(other, "new")
        assert names(store) == {"new"}


@contextmanager
def unwritable(path):
    """Root may write anywhere, so it becomes another user meanwhile."""
    mode, is_root = path.stat().st_mode, os.geteuid() == 0
    path.chmod(0o555)
    if is_root:
        os.seteuid(NOBODY)
    try:
        yield
    finally:
        if is_root:
            os.seteuid(0)
        path.chmod(mode)


def prepare(project):
    """Stores records, and then edits the config. Every command has run once by then."""
    project.declare()
    project.check(shop.table())
    said = [project.lines(command) for command in ("status", "export", "changes")]
    project.run("status"), project.run("run", "--help")
    project.write(project.source(every="5m"), project.source("new"))
    return said


def assert_readable(project, said):
    assert [project.lines(command) for command in ("status", "export", "changes")] == said
    assert "were not applied" in project.run("status").stderr
    assert "is read-only" in project.refusal("run")


@pytest.mark.slow
@pytest.mark.parametrize("locked", ["sentinel.db", "."])
def test_commands_read_a_read_only_file_and_leave_nothing_beside_it(site, locked):
    # Not under pytest's folder, which only its own user may enter.
    folder = Path(tempfile.mkdtemp(prefix="sentinel-read-only-"))
    try:
        project = Project(folder, site, InlinePool)
        said, files = prepare(project), set(folder.iterdir())
        for path in (folder, *files):
            path.chmod(0o777)
        with unwritable(folder / locked):
            assert_readable(project, said)
        assert set(folder.iterdir()) == files
    finally:
        shutil.rmtree(folder)


@pytest.mark.parametrize("way", ["role", "standby"])
def test_commands_read_a_read_only_server(project, postgres, way):
    url = postgres.new_database()
    said = prepare(always_write(project, database=url))
    if way == "role":
        postgres.execute(
            url, "CREATE ROLE reader; GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader"
        )
    option = "role%3Dreader" if way == "role" else "default_transaction_read_only%3Don"
    project.config.write_text(project.config.read_text().replace(url, f"{url}?options=-c{option}"))
    assert_readable(project, said)
