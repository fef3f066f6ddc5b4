from collections import Counter

import pytest
from sqlalchemy import func, select

from sentinel.service.workspace import open_workspace
from sentinel.store.schema import metadata
from tests.support import shop
from tests.support.web import Web


def tables_with_rows(project):
    with open_workspace(project.config) as workspace, workspace.store.read() as db:
        tables = metadata.sorted_tables
        return {t.name for t in tables if db.scalar(select(func.count()).select_from(t))}


@pytest.mark.parametrize("pages", [0, 3])
def test_a_deleted_source_leaves_only_a_feed_that_empties_a_consumers_copy(
    project, database, pages
):
    urls = [project.site.serve(f"/{n}", shop.table(shop.BOOKS[n:])) for n in range(pages)]
    many = {"url": None, "urls": urls} if pages else {}
    project.write(project.source(key="title", tags=["t"], **many), database=database)
    project.check(shop.table())
    project.check(shop.cards(shop.MORE_BOOKS), times=2)
    assert "Remove it there first" in project.refusal("delete", "books", "--yes")
    project.write(database=database)
    assert "Add --yes" in project.refusal("delete", "books")
    assert project.records()

    assert project.run("delete", "books", "--yes").exit_code == 0
    events = project.lines("changes", "books", "--tag", "t")
    added, removed = (
        Counter(
            (each.get("url"), each["key"]["title"]) for each in events if each["change"] == kind
        )
        for kind in ("added", "removed")
    )
    assert added and added == removed
    assert project.lines("status") == []
    assert "there is no source" in project.refusal("export", "books")
    assert tables_with_rows(project) <= {
        "sources",
        "changes",
        "changed_hosts",
        "counters",
        "facts",
        "notices",
    }

    project.write(project.source(), database=database)
    assert project.check(shop.table())["wrapper_version"] == 1
    assert project.records() == shop.records()


def test_the_api_deletes_its_own_source_unless_another_follows_it(project):
    with Web(project) as web:
        web.start(allow_private_sources=True)
        web.post("sources", 201, **project.source(min_confidence=1.0))
        web.check(shop.table())
        assert web.check(shop.cards(), times=2)["review"] == 1
        follow = {"source": "books", "field": "title"}
        web.post("sources", 201, **project.source("detail", url=None, follow=follow))
        refused = web.call("DELETE", "sources/books", 409, purge=True)
        assert '"detail" follows' in refused["error"]["message"]
        for name in ("detail", "books"):
            web.call("DELETE", f"sources/{name}", purge=True)
            web.call("GET", f"sources/{name}", 404)
        assert web.get("sources")["items"] == web.get("reviews")["items"] == []
        web.call("GET", "reviews/1", 404)

        web.post("sources", 201, **project.source(min_confidence=1.0))
        web.check(shop.table())
        assert web.check(shop.cards(), times=2)["review"] == 2
