"""Rollback, replay and fixtures."""

import json

import pytest

from sentinel.store.queries import baselines
from tests.support import shop


@pytest.fixture
def repaired(project):
    project.declare()
    project.check(shop.table())
    assert project.check(shop.cards(shop.MORE_BOOKS), times=2)["outcome"] == "repaired"
    return project


def test_a_rollback_distrusts_what_the_bad_version_published_and_learned(repaired):
    bad = repaired.lines("export")[0]
    assert repaired.lines("wrappers", "rollback", "books")[0]["wrapper_version"] == 3
    restored = repaired.lines("export")
    assert [line["record"] for line in restored] == shop.records()
    assert restored[0]["fetched_at"] < bad["fetched_at"]
    with repaired.stored() as (db, source):
        baseline, good_page = baselines.find(db, source.id), baselines.good_page(db, source.id)
    assert (list(baseline.rows), good_page.body) == (shop.records(), shop.table().encode())
    assert repaired.authors() == ["config", "repair", "rollback"]


def test_a_rolled_back_repair_is_not_made_again(repaired):
    repaired.run("wrappers", "rollback", "books")
    assert repaired.check(times=3)["outcome"] not in ("ok", "repaired")
    assert repaired.records() == shop.records()
    assert "no earlier wrapper" in repaired.refusal("wrappers", "rollback", "books")
    assert repaired.check(shop.table())["outcome"] == "ok"


def test_a_rollback_can_be_undone_by_naming_the_version(repaired):
    repaired.run("wrappers", "rollback", "books")
    repaired.run("wrappers", "rollback", "books", "--to", 2)
    assert repaired.records() == shop.records(shop.MORE_BOOKS)
    assert repaired.check()["outcome"] == "ok"


def test_going_back_to_a_version_that_never_published_withdraws_the_records(project):
    project.declare()
    project.check(shop.cards())
    project.declare(**shop.CARD_WRAPPER)
    assert project.check()["records"] == 8
    project.run("wrappers", "rollback", "books")
    assert (project.records(), project.status()["fetched_at"]) == ([], None)


def test_history_says_who_and_why(repaired):
    first, second = repaired.lines("wrappers", "history", "books")
    assert (first["current"], second["current"]) == (False, True)
    assert second["reasons"] and second["confidence"] >= 0.9
    assert "2 (current)" in repaired.run("wrappers", "history", "books").stdout
    assert "no version 9" in repaired.refusal("wrappers", "show", "books", "--version", 9)


def test_replay_runs_any_wrapper_over_the_snapshots(repaired, site):
    def counts(*options):
        return [len(line["records"]) for line in repaired.lines("replay", "books", *options)]

    file = repaired.folder / "wrapper.toml"
    file.write_text('item = "h1"')
    fetches = len(site.requests)
    assert counts() == [0, 9]
    assert counts("--last", 1) == [9]
    assert counts("--version", 1) == [8, 0]
    assert counts("--wrapper", file) == [1, 1]
    assert repaired.run("replay", "books").exit_code == 0
    assert repaired.run("replay", "books", "--version", 1).exit_code == 1
    assert len(site.requests) == fetches


def test_a_saved_incident_replays_with_no_config(repaired):
    folder = repaired.folder / "incident"
    assert repaired.run("replay", "books", "--save", folder).exit_code == 0
    assert "not empty" in repaired.refusal("replay", "books", "--save", folder)
    repaired.config.unlink()
    expected = folder / "expected.jsonl"
    lines = expected.read_text().splitlines()
    assert list(map(json.loads, lines)) == shop.records(shop.MORE_BOOKS)
    assert (folder / "good.html").read_text() == shop.table()
    assert repaired.lines("replay", "--fixture", folder)[0]["mismatch"] is None
    expected.write_text("\r\n".join(lines), encoding="utf-16")
    assert repaired.run("replay", "--fixture", folder).exit_code == 0
    assert "no fixture.json" in repaired.refusal("replay", "--fixture", repaired.folder)

    expected.write_text("\n".join(lines).replace("$8.99", "$9.99"))
    result = repaired.run("replay", "--fixture", folder)
    assert result.exit_code == 1
    assert "record 2" in result.stdout
    expected.write_text("{")
    assert "expected.jsonl:1" in repaired.refusal("replay", "--fixture", folder)


def test_a_saved_outage_expects_that_nothing_is_published(project):
    folder = project.folder / "incident"
    project.declare()
    project.check(shop.table())
    assert "no incident" in project.refusal("replay", "books", "--save", folder)
    project.check(shop.notice())
    project.run("replay", "books", "--save", folder)
    assert project.run("replay", "--fixture", folder).exit_code == 0
    (folder / "broken.html").write_text(shop.table())
    assert project.run("replay", "--fixture", folder).exit_code == 1
