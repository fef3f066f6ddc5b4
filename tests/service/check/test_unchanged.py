"""How long a source's records have stayed the same."""

from datetime import timedelta

from sentinel.service.workspace import now
from sentinel.store.queries.overview import statuses
from tests.support import catalogue, shop


def resting(project):
    project.lines("check")
    with project.stored() as (db, _):
        return [name for name, _ in statuses.unchanged(db, now() - timedelta(days=7), 10)]


def test_only_new_records_count_as_a_change_and_only_healthy_sources_are_listed(
    any_project, site, time_machine
):
    site.serve("/books", shop.table())
    any_project.write(
        any_project.source(), catalogue.source("pages", urls=catalogue.serve(site, [0, 1]))
    )
    assert resting(any_project) == []
    time_machine.move_to(timedelta(days=8))
    site.serve("/books", f"{shop.table()}<!-- another day -->")
    assert sorted(resting(any_project)) == ["books", "pages"]
    site.serve("/books", "down", 503)
    assert resting(any_project) == ["pages"]
    site.serve("/books", shop.table(shop.MORE_BOOKS))
    catalogue.serve(site, [1], price="$18.50")
    assert resting(any_project) == []
