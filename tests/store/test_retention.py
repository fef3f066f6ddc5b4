"""`sentinel prune`, on both kinds of database."""

from sqlalchemy import func, select

from sentinel.store import retention
from sentinel.store.queries import baselines, snapshots
from sentinel.store.schema import CHANGES, CHECKS, PAGES, REVIEWS, SNAPSHOTS
from tests.support import shop
from tests.support.postgres import always_write

LEAST = {"checks": 1, "snapshots": 1, "history": "0s", "changes": "0s"}


def edition(number, layout=shop.table):
    return layout([*shop.BOOKS[1:], ("The Salt Road", "Ada Quill", f"${10 + number}.50")])


def sizes(project):
    with project.stored() as (db, _):
        tables = (CHECKS, SNAPSHOTS, PAGES, CHANGES)
        return {t.name: db.scalar(select(func.count()).select_from(t)) for t in tables}


def prune(project):
    return project.lines("prune")[0]


def test_the_database_stops_growing(any_project, monkeypatch):
    monkeypatch.setattr(retention, "MOST_ROWS", 2)
    monkeypatch.setattr(retention, "MOST_SNAPSHOTS", 2)
    project = always_write(any_project, retention=LEAST | {"checks": 4, "snapshots": 3})
    project.declare()
    for start in (0, 10):
        for number in range(start, start + 10):
            project.check(edition(number))
        prune(project)
        assert sizes(project) == {"checks": 4, "snapshots": 3, "pages": 3, "changes": 0}
    assert not any(prune(project).values())
    assert project.records()[-1]["price"] == "$29.50"
    assert len(project.lines("replay", "books")) == 3


def test_the_baseline_and_the_page_of_an_open_review_stay(any_project):
    project = always_write(any_project, retention=LEAST)
    project.declare(min_confidence=1.0)
    project.check(edition(1))
    project.check(shop.table())
    assert project.check(shop.cards(), times=2)["outcome"] == "review"
    for number in range(3):
        assert project.check(f"{shop.notice()}<!-- {number} -->")["review"] == 1
    assert prune(project)["snapshots"] == 3
    (review,) = project.lines("review", "list")
    with project.stored() as (db, source):
        assert baselines.good_page(db, source.id).body == shop.table().encode()
        assert snapshots.load(db, review["snapshot"]).pages[0].body == shop.cards().encode()
    project.check(shop.cards())
    prune(project)
    assert project.lines("review", "approve", 1)[0]["outcome"] == "repaired"


def test_a_rollback_and_a_fixture_still_find_their_pages(any_project):
    project = always_write(any_project, retention=LEAST)
    project.declare()
    project.check(shop.table())
    assert project.check(shop.cards(shop.MORE_BOOKS), times=2)["outcome"] == "repaired"
    for number in range(4):
        project.check(edition(number, shop.cards))
    assert prune(project)["snapshots"] == 3
    assert project.run("replay", "books", "--save", project.folder / "case").exit_code == 0
    project.run("wrappers", "rollback", "books")
    assert project.records() == shop.records()


def test_young_history_stays_and_a_review_s_number_is_never_reused(any_project):
    project = always_write(any_project, retention={"checks": 1})
    project.declare(min_confidence=1.0)
    for _ in range(2):
        project.check(shop.table(), times=3)
        project.check(shop.cards(), times=2)
    project.check(shop.table())
    # Of four checks that changed nothing, one is the last good one before the incident.
    assert prune(project) == {"checks": 3, "snapshots": 0, "reviews": 0, "changes": 0}

    always_write(project, retention=LEAST).declare(min_confidence=1.0)
    assert prune(project)["reviews"] == 1
    with project.stored() as (db, _):
        assert db.scalars(select(REVIEWS.c.id)).all() == [2]
    assert project.check(shop.cards(), times=2)["review"] == 3


def test_a_cursor_older_than_retention_gets_a_clear_error(any_project):
    project = always_write(any_project, retention=LEAST)
    project.declare()
    project.check(shop.table())
    assert prune(project)["changes"] == 8
    project.check(shop.table(shop.MORE_BOOKS))
    assert "older than the events that are kept" in project.refusal("changes", "--after", 7)
    assert [line["cursor"] for line in project.lines("changes", "--after", 8)] == ["9"]
