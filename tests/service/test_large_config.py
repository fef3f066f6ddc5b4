"""A large config is kept packed, and only what was edited is validated again."""

import sqlite3
from contextlib import closing

import pytest

from sentinel.config import load, source_list
from sentinel.service.workspace import open_workspace
from tests.support import shop

NAMES = ("books", "films", "games")


@pytest.fixture
def built(monkeypatch):
    """Makes any config a large one. It lists the sources whose settings are built."""
    names, build = [], load.build_source

    def counting(table, **shared):
        names.append(table.get("name"))
        return build(table, **shared)

    monkeypatch.setattr(load, "MOST_UNPACKED", 0)
    monkeypatch.setattr(load, "build_source", counting)
    return names


def start(project, built):
    built.clear()
    with open_workspace(project.config):
        return set(built)


def test_a_restart_builds_only_the_sources_that_were_edited(any_project, built):
    project, tables = any_project, [any_project.source(name) for name in NAMES]
    project.write(*tables)
    assert start(project, built) == set(NAMES)
    assert start(project, built) == set()
    assert project.check(shop.table())["outcome"] == "ok"
    assert built == ["books"]

    project.write(project.source(fields={"title": "td"}), *tables[1:])
    assert start(project, built) == {"books"}
    assert project.authors() == ["config", "config"]
    project.write(*tables[:2], project.source("games", every="never"))
    assert "`every`" in project.refusal("status")
    project.write(*tables, tables[1])
    assert "an earlier source has this `name`" in project.refusal("status")


def test_new_defaults_or_new_code_have_all_validated_again(project, built, monkeypatch):
    tables = [project.source(name) for name in NAMES]
    project.write(*tables)
    start(project, built)
    project.write(*tables, defaults={"every": "2h"})
    assert start(project, built) == set(NAMES)
    monkeypatch.setattr(source_list, "_code_digest", lambda: b"the next release")
    assert [start(project, built), start(project, built)] == [set(NAMES), set()]


def test_a_file_of_addresses_is_read_at_each_start_and_not_in_between(project, site, built):
    listed = project.folder / "urls.txt"
    project.write(project.source(url=None, urls_file=listed.name))
    for path in ("/one", "/two"):
        listed.write_text(site.url(path))
        with open_workspace(project.config) as workspace:
            listed.unlink()
            assert workspace.settings_of("books").urls == (site.url(path),)


def test_no_secret_reaches_the_database(project, site, built, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "s3cret-from-outside")
    project.declare(headers={"X-Key": "${SHOP_KEY}"}, cookies={"sid": "s3cret-written-out"})
    assert project.check(shop.table(), times=2)["outcome"] == "ok"
    assert site.hits("/books")[-1].headers["X-Key"] == "s3cret-from-outside"
    with closing(sqlite3.connect(project.folder / "sentinel.db")) as db:
        dump = "".join(db.iterdump())
    assert "config_receipts" in dump
    assert "s3cret" not in dump and b"s3cret".hex().upper() not in dump
