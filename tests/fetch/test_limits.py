"""Whatever comes back, the source is refused with the cause, and its records stay."""

import pytest

from tests.fetch import hostile
from tests.support import shop
from tests.support.project import eventually

WHOLE = f"<html><body>{shop.table()}</body></html>"


def test_one_daemon_refuses_each_hostile_page_and_the_other_sources_carry_on(project, site):
    urls = hostile.serve(site)
    patience = {name: "2s" if name == "drip" else "60s" for name in urls}
    site.serve("/books", shop.table())
    project.write(
        *(project.source(name, url=url, timeout=patience[name]) for name, url in urls.items()),
        project.source(every="1s"),
        parse_memory="400MB",
    )
    with project.daemon() as daemon:
        for name, cause in hostile.CAUSES.items():
            line = eventually(lambda name=name: daemon.events("check.finished", source=name))[0]
            assert line["outcome"] == "unavailable"
            assert cause in line["reasons"][0]
        site.serve("/books", shop.table(shop.MORE_BOOKS))
        eventually(lambda: daemon.events("check.finished", source="books", records=9))
        healthy = daemon.events("check.finished", source="books")
    assert {line["outcome"] for line in healthy} == {"ok"}


@pytest.mark.parametrize(
    ("body", "headers", "cause"),
    [
        (WHOLE[:500], {"Content-Length": len(WHOLE)}, "broke off"),
        (WHOLE[:500], {"Content-Length": None}, "cut off"),
        (WHOLE[: WHOLE.index("<tr><td>Paper")], {"Content-Length": None}, "cut off"),
        (WHOLE[: WHOLE.index("Lanterns")], {}, "cut off"),
        (WHOLE, {"Content-Encoding": "br"}, "not the br"),
        ('{"books": []}', {"Content-Type": "application/json"}, "not HTML"),
    ],
)
def test_a_damaged_body_is_never_a_redesign(project, body, headers, cause):
    project.declare()
    project.check(WHOLE)
    line = project.check(body, times=3, headers=headers)
    assert line["outcome"] == "unavailable"
    assert cause in line["reasons"][0]
    assert (project.records(), project.authors()) == (shop.records(), ["config"])


def test_a_page_needs_neither_end_tags_nor_a_stated_length(project):
    project.declare()
    assert project.check(shop.table(), headers={"Content-Length": None})["outcome"] == "ok"


def test_too_many_records_are_refused_and_none_is_dropped(project):
    project.declare(max_records=8)
    assert project.check(shop.table())["outcome"] == "ok"
    line = project.check(shop.table(shop.MORE_BOOKS))
    assert line["reasons"] == [
        "There are at least 9 records, over 8. Raise `max_records` to allow it."
    ]
    assert (line["outcome"], project.records()) == ("unavailable", shop.records())
    project.declare(max_records=9)
    assert (project.check()["outcome"], len(project.records())) == ("ok", 9)


def test_the_default_is_fifty_thousand_records(project):
    project.declare(item="li", fields=None)
    assert "50,001 records, over 50,000" in project.check("<li>tea" * 50_001)["reasons"][0]


def test_a_304_does_not_hide_a_rollback(project, site):
    def answer(handler):
        status = 304 if handler.headers["If-None-Match"] == '"cards"' else 200
        handler.reply(shop.cards() if status == 200 else "", status, {"ETag": '"cards"'})

    project.declare()
    project.check(shop.table())
    site.route("/books", answer)
    assert project.check(times=2)["outcome"] == "repaired"
    assert project.check()["outcome"] == "ok"
    assert site.hits("/books")[-1].headers["If-None-Match"]
    project.run("wrappers", "rollback", "books")
    assert project.check()["outcome"] != "ok"
