"""Sources of one preset try each other's fixes, each against its own baseline."""

import pytest

from sentinel.decide.shortlist import SHARED
from tests.support import stock
from tests.support.stock import ITEM, ORDER, ROTATED, SWAPPED, columns, table

LISTS = {"a": stock.things(8, 1), "b": stock.things(8, 2)}


@pytest.fixture
def check(project, other_site):
    sites = {"a": project.site, "b": other_site}
    tables = ({"name": n, "url": sites[n].url("/"), "preset": "p"} for n in LISTS)
    project.write(*tables, presets={"p": {"item": ITEM, "fields": columns(*ORDER)}})

    def check(name, order, things=None, times=1):
        sites[name].serve("/", table(order, things or LISTS[name]))
        return [project.lines("check", name) for _ in range(times)][-1][0]

    for name in LISTS:
        check(name, ORDER)
    return check


@pytest.mark.parametrize("looks", [1, 2], ids=["waiting", "committed"])
def test_a_fix_that_was_found_on_another_host_is_taken_over(project, check, looks):
    check("a", SWAPPED, times=looks)
    assert check("b", SWAPPED)["outcome"] == "suspect"
    line = check("b", SWAPPED)
    assert line["outcome"] == "repaired" and SHARED in line["reasons"]
    assert project.records("b") == LISTS["b"]


@pytest.mark.parametrize("things", [LISTS["b"], stock.things(8, 3)], ids=["known", "all new"])
def test_a_fix_that_does_not_suit_a_source_is_not(project, check, things):
    check("a", SWAPPED, times=2)
    line = check("b", ROTATED, things, times=2)
    assert line["outcome"] == "repaired" and SHARED not in line["reasons"]
    assert project.records("b") == things


def test_an_answer_for_the_incident_reaches_the_presets_other_hosts(project, check):
    project.config.write_text(
        project.config.read_text().replace("[defaults]", "[defaults]\nmin_confidence = 1.0")
    )
    for name in LISTS:
        assert check(name, SWAPPED, times=2)["outcome"] == "review"
    (review,) = project.lines("review", "list", "a")
    reports = project.lines("review", "approve", review["id"], "--incident")
    assert [each["outcome"] for each in reports] == ["repaired"] * 2
    assert project.records("b") == LISTS["b"]


def test_an_answer_for_the_incident_replaces_no_field_that_a_source_has_just_added(project):
    lists = {name: stock.things(8, seed) for seed, name in enumerate("abc", 1)}
    preset = {"item": ITEM, "fields": columns("name", "sku", "price"), "min_confidence": 1.0}

    def check(order, **added):
        tables = [project.source(n, item=None, fields=added.get(n), preset="p") for n in lists]
        project.write(*tables, presets={"p": preset})
        for name, things in lists.items():
            project.site.serve(f"/{name}", table(order, things))
        project.lines("check"), project.lines("check")

    check(ORDER)
    town, name = ({"extra": css} for css in columns("town", "name").values())
    check(SWAPPED, a=town, b=town, c=name)
    (review,) = project.lines("review", "list", "a")
    reports = project.lines("review", "approve", review["id"], "--incident")
    assert [each["outcome"] for each in reports].count("repaired") == 2
    assert [each["extra"] for each in project.records("b")] == [t["town"] for t in lists["b"]]
    assert project.status("c")["outcome"] == "review"
