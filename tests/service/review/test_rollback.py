"""A rollback says what it will do, and what it undoes stays undone."""

import pytest

from tests.push import books
from tests.support import shop


def effects(project, *options):
    return " ".join(
        project.lines("wrappers", "rollback", "books", "--dry-run", *options)[0]["effects"]
    )


def test_the_plan_names_the_records_and_the_fields_that_go(project):
    project.declare()
    project.check(shop.table())
    project.declare(fields=shop.FIELDS | {"cost": "td:last-child"})
    project.check(shop.table(shop.MORE_BOOKS))
    said = effects(project)
    assert "by the 8 that version 1 read" in said and "The field `cost` goes" in said
    assert len(project.records()) == 9
    assert "The field `cost` goes" in project.run("wrappers", "rollback", "books").stdout
    assert project.records() == shop.records()


def test_at_another_address_it_says_that_the_records_are_withdrawn(project, site):
    project.declare()
    project.check(shop.table())
    project.declare(url=site.serve("/moved", shop.cards()), **shop.CARD_WRAPPER)
    project.check()
    said = effects(project, "--to", 1)
    assert "All published records (8) are withdrawn" in said and "it finds nothing" in said


def test_a_version_that_lacks_the_key_is_refused(project):
    project.declare()
    project.check(shop.table())
    project.declare(fields=shop.FIELDS | {"id": "td"}, key="id")
    assert "lacks `id`" in project.refusal("wrappers", "rollback", "books")


@pytest.mark.parametrize("recovers", [False, True])
def test_a_rolled_back_repair_under_other_class_names_goes_to_review(project, recovers):
    project.declare()
    project.check(shop.table())
    assert project.check(shop.cards(), times=2)["outcome"] == "repaired"
    project.run("wrappers", "rollback", "books")
    if recovers:
        assert project.check(shop.table())["outcome"] == "ok"

    line = project.check(shop.bullets(), times=3)
    assert (line["outcome"], line["review"]) == ("review", 1)
    assert "rolled back" in line["reasons"][-1]
    assert project.lines("review", "approve", 1)[0]["records"] == 8


def test_many_pages_are_verified_after_a_rollback_and_not_repaired_alike(project, site):
    def check(layout, times=1):
        for number, book in enumerate(shop.BOOKS):
            site.serve(f"/{number}", layout(book))
        return project.check(times=times)["outcome"]

    project.write(books.SOURCE | {"push": False, "urls": [site.url(f"/{n}") for n in range(8)]})
    assert [check(books.old_page), check(books.new_page)] == ["ok", "repaired"]
    project.run("wrappers", "rollback", "books")
    assert check(lambda book: books.old_page((book[0], book[2], book[1])), times=2) == "review"
    assert project.records() == []
    assert check(books.old_page) == "ok"
    assert check(lambda book: books.new_page(book).replace("class='", "class='x-"), 2) == "review"
