"""An edit is merged with the repairs made since, and only what it changes is trusted."""

import pytest

from tests.support import stock
from tests.support.stock import ITEM, ROTATED, SWAPPED, THINGS, cards, columns, only, table
from tests.support.web import Web

THREE = ("name", "sku", "price")
FIELDS = columns(*THREE)
WITH_TOWN = columns(*stock.ORDER)


def edit(project, fields=FIELDS, item=ITEM, **settings):
    project.declare(item=item, fields=fields, **settings)


def current(project):
    return project.lines("wrappers", "show", "books")[0]["wrapper"]


@pytest.fixture
def redesigned(checked):
    assert checked.check(cards(), times=2)["outcome"] == "repaired"
    return checked


def test_an_added_field_joins_the_repair(swapped):
    edit(swapped, WITH_TOWN)
    line = swapped.check()
    assert (line["outcome"], line["wrapper_version"]) == ("ok", 3)
    assert swapped.records() == THINGS
    assert swapped.check(cards(), times=2)["outcome"] == "repaired"
    assert swapped.records() == THINGS


@pytest.mark.parametrize("shared", ["defaults", "preset"])
def test_a_field_added_for_a_whole_fleet_undoes_no_repair(project, shared):
    lists = {f"s{seed}": stock.things(8, seed) for seed in range(1, 5)}

    def write(fields):
        wrapper = {"item": ITEM, "fields": fields, "host_delay": "0s"}
        preset = {"preset": "stock"} if shared == "preset" else {}
        tables = (project.source(name, item=None, fields=None, **preset) for name in lists)
        project.write(*tables, **{"presets": {"stock": wrapper}} if preset else {shared: wrapper})

    def serve(*orders):
        for (name, things), order in zip(lists.items(), orders, strict=True):
            project.site.serve(f"/{name}", table(order, things))

    write(FIELDS)
    serve(*[stock.ORDER] * 4)
    project.lines("check")
    serve(SWAPPED, SWAPPED, SWAPPED, stock.ORDER)
    project.lines("check"), project.lines("check")
    write(WITH_TOWN)
    assert {line["outcome"] for line in project.lines("check")} == {"ok"}
    assert {name: project.records(name) for name in lists} == lists


def test_a_field_added_on_the_day_of_a_break_waits_if_it_could_mean_two_things(checked):
    edit(checked, WITH_TOWN)
    assert checked.check(table(ROTATED))["outcome"] == "suspect"
    assert checked.check(times=2)["outcome"] == "review"
    assert checked.records() == only(*THREE)
    assert checked.run("review", "approve", checked.status()["review"]).exit_code == 0
    assert checked.records() == THINGS


@pytest.mark.parametrize(
    ("town", "page"),
    [(WITH_TOWN["town"], table(SWAPPED)), (WITH_TOWN["town"], cards()), (".depot", cards())],
    ids=["it stayed", "written for the old page", "written for the new page"],
)
def test_a_field_added_on_the_day_of_a_break_is_repaired_if_its_meaning_is_plain(
    checked, town, page
):
    edit(checked, FIELDS | {"town": town})
    assert checked.check(page)["outcome"] == "suspect"
    assert checked.check()["outcome"] == "repaired"
    assert checked.records() == THINGS


def test_a_renamed_field_keeps_its_repair_and_is_still_verified(swapped):
    edit(swapped, {"name": FIELDS["name"], "code": FIELDS["sku"]})
    expected = [{"name": each["name"], "code": each["sku"]} for each in THINGS]
    assert swapped.check()["outcome"] == "ok"
    assert swapped.records() == expected
    edit(swapped, {"tool": FIELDS["name"], "number": FIELDS["sku"]})
    assert swapped.check(cards(), times=2)["outcome"] == "repaired"
    assert swapped.records() == [{"tool": t["name"], "number": t["sku"]} for t in THINGS]


def test_a_regex_and_a_type_apply_to_the_repaired_place(swapped):
    sku = {"css": FIELDS["sku"], "regex": r"\d+", "type": "number"}
    edit(swapped, FIELDS | {"sku": sku})
    assert swapped.check()["outcome"] == "ok"
    assert [each["sku"] for each in swapped.records()] == [int(t["sku"][3:]) for t in THINGS]


def test_a_new_regex_is_no_reason_to_trust_the_place(project):
    edit(project, columns("sku"))
    project.check(table())
    edit(project, {"sku": {"css": FIELDS["sku"], "regex": r"\d+"}})
    assert project.check(table(SWAPPED))["outcome"] == "suspect"
    assert project.check()["outcome"] == "repaired"
    assert project.records() == [{"sku": thing["sku"][3:]} for thing in THINGS]


def test_two_edits_before_any_check_add_up(swapped):
    edit(swapped, WITH_TOWN)
    swapped.status()
    edit(
        swapped, {"depot" if n == "town" else n: css for n, css in WITH_TOWN.items() if n != "name"}
    )
    assert swapped.check(table(ROTATED))["outcome"] == "suspect"
    assert swapped.check(table(SWAPPED))["outcome"] == "ok"
    assert swapped.records() == [
        {"sku": t["sku"], "price": t["price"], "depot": t["town"]} for t in THINGS
    ]


def test_one_edited_selector_is_trusted_beside_the_repaired_ones(swapped):
    edit(swapped, FIELDS | {"name": WITH_TOWN["town"]})
    assert swapped.check()["outcome"] == "ok"
    assert swapped.records() == [
        r | {"name": t["town"]} for r, t in zip(only(*THREE), THINGS, strict=True)
    ]


def test_a_selector_that_suits_only_the_files_old_item_empties_no_field(redesigned):
    edit(redesigned, FIELDS | {"name": "td:first-child"})
    line = redesigned.check()
    assert line["outcome"] == "review" and "`name` is empty" in line["reasons"][0]
    assert redesigned.records() == only(*THREE)


def test_a_narrower_item_keeps_the_repaired_fields(redesigned):
    edit(redesigned, item="article.tool:nth-child(-n+3)")
    assert redesigned.check()["outcome"] == "ok"
    assert redesigned.records() == only(*THREE)[:3]


def test_an_item_for_the_old_layout_is_not_repaired_away(redesigned):
    edit(redesigned, item=f"{ITEM}:nth-child(-n+3)")
    assert redesigned.check(times=3)["outcome"] == "review"
    assert redesigned.check(table())["outcome"] == "repaired"
    assert redesigned.records() == only(*THREE)[:3]


def test_an_edited_item_is_no_reason_to_trust_the_fields(checked):
    edit(checked, item=f"{ITEM}:nth-child(-n+5)")
    assert checked.check(table(SWAPPED), times=2)["outcome"] == "review"
    assert checked.records() == only(*THREE)


def test_the_repair_can_be_pasted_together_with_an_edit(redesigned):
    repaired = current(redesigned)
    edit(redesigned, repaired["fields"] | {"town": ".depot"}, repaired["item"])
    assert redesigned.check()["outcome"] == "ok"
    assert redesigned.records() == THINGS
    assert not redesigned.status()["file_behind"]


def test_a_file_that_goes_back_to_replaced_selectors_undoes_no_repair(swapped):
    repaired = current(swapped)
    edit(swapped, repaired["fields"], repaired["item"])
    assert not swapped.status()["file_behind"]
    edit(swapped)
    assert "wrappers rollback books" in swapped.run("status").stderr
    assert swapped.check()["wrapper_version"] == 2
    assert swapped.status()["file_behind"]


def test_taking_an_edit_back_brings_the_repair_back(swapped):
    edit(swapped, FIELDS | {"sku": WITH_TOWN["town"]})
    swapped.check()
    edit(swapped)
    assert swapped.check()["outcome"] == "ok"
    assert swapped.records() == only(*THREE)


def test_a_field_that_is_put_back_comes_back_repaired(swapped):
    edit(swapped, columns("name", "price"))
    swapped.check()
    edit(swapped)
    assert swapped.check()["outcome"] == "ok"
    assert swapped.records() == only(*THREE)


def test_a_rolled_back_repair_is_not_committed_again_after_an_edit(swapped):
    swapped.run("wrappers", "rollback", "books")
    edit(swapped, WITH_TOWN)
    assert swapped.check(times=2)["outcome"] == "review"


def test_a_field_that_a_rollback_took_out_is_back_once_a_filter_names_it(checked):
    edit(checked, WITH_TOWN)
    checked.check()
    checked.run("wrappers", "rollback", "books")
    edit(checked, WITH_TOWN, where={"town": THINGS[1]["town"]})
    assert checked.check()["outcome"] == "ok"
    assert checked.records() == [t for t in THINGS if t["town"] == THINGS[1]["town"]]
    assert "`where` names" in checked.refusal("wrappers", "rollback", "books", "--to", 1)


def test_a_broken_source_may_go_back_to_old_selectors_if_they_pass(redesigned):
    repaired = current(redesigned)
    edit(redesigned, repaired["fields"], repaired["item"])
    assert redesigned.check(table(SWAPPED))["outcome"] == "suspect"
    edit(redesigned)
    assert redesigned.check()["outcome"] == "suspect"
    assert redesigned.check(table())["outcome"] == "ok"
    assert current(redesigned)["item"] == ITEM
    assert redesigned.records() == only(*THREE)


def test_an_edit_applies_to_the_layout_that_has_come_back(redesigned):
    assert redesigned.check(table())["wrapper_version"] == 1
    assert not redesigned.status()["file_behind"]
    edit(redesigned, WITH_TOWN)
    assert redesigned.check()["outcome"] == "ok"
    assert redesigned.records() == THINGS


@pytest.mark.parametrize(
    ("form", "write", "item", "prefix"),
    [
        ("json", stock.as_json, "$.tools[*]", "$."),
        ("xml", stock.as_xml, "//tool", "./"),
        ("csv", stock.as_csv, None, ""),
    ],
)
def test_a_repair_of_any_format_survives_an_added_field(project, form, write, item, prefix):
    keys = {name: name for name in stock.ORDER}
    edit(project, {name: prefix + name for name in THREE}, item, format=form)
    project.check(write(keys))
    assert project.check(write(keys | {"sku": "code"}), times=2)["outcome"] == "repaired"
    edit(project, {name: prefix + name for name in keys}, item, format=form)
    assert project.check()["outcome"] == "ok"
    assert project.records() == THINGS


class TestManyPages:
    LISTS = tuple(stock.things(6, seed) for seed in range(1, 5))
    ALL = tuple(thing for things in LISTS for thing in things)

    def serve(self, project, order):
        return [project.site.serve(f"/{n}", table(order, of)) for n, of in enumerate(self.LISTS)]

    @pytest.fixture
    def urls(self, project):
        urls = self.serve(project, stock.ORDER)
        edit(project, url=None, urls=urls)
        project.check()
        return urls

    def test_an_added_field_joins_the_repair(self, project, urls):
        self.serve(project, SWAPPED)
        assert project.check()["outcome"] == "repaired"
        edit(project, WITH_TOWN, url=None, urls=urls)
        assert project.check()["outcome"] == "ok"
        assert project.records() == list(self.ALL)
        self.serve(project, ROTATED)
        assert project.check()["outcome"] == "repaired"
        assert project.records() == list(self.ALL)

    def test_a_field_added_on_the_day_of_a_break_waits_for_a_person(self, project, urls):
        edit(project, WITH_TOWN, url=None, urls=urls)
        self.serve(project, SWAPPED)
        line = project.check(times=2)
        assert line["outcome"] == "review"
        assert project.records() == only(*THREE, of=self.ALL)
        assert project.run("review", "approve", line["review"]).exit_code == 0
        project.check()
        assert project.records() == list(self.ALL)


class TestApi:
    @pytest.fixture
    def web(self, project):
        with Web(project) as web:
            yield web.start(allow_private_sources=True)

    def test_a_put_keeps_the_repair(self, web, project):
        web.post("sources", 201, **project.source(item=ITEM, fields=FIELDS))
        web.check(table())
        web.check(table(SWAPPED), times=2)
        web.call("PUT", "sources/books", body=project.source(item=ITEM, fields=WITH_TOWN))
        assert web.check()["outcome"] == "ok"
        assert web.records() == THINGS

    def test_a_name_that_is_added_again_gets_the_fields_that_are_given(self, web, project):
        web.post("sources", 201, **project.source(item=ITEM, fields=FIELDS))
        web.check(table())
        web.post("sources/books/wrappers", wrapper={"item": ITEM, "fields": WITH_TOWN})
        web.call("DELETE", "sources/books")
        web.post("sources", 201, **project.source(item=ITEM, fields=FIELDS))
        assert web.check()["outcome"] == "ok"
        assert web.records() == only(*THREE)

    def test_a_pushed_page_is_verified_after_an_edit(self, web, project):
        def push(number, order):
            page = table(order, stock.things(6, number))
            address = f"/api/v1/sources/books/pages?url=https://shop.example/{number}"
            return web.http.post(
                address, content=page, headers={"Content-Type": "text/html"}
            ).json()

        source = project.source(item=ITEM, url=None, push=True)
        web.post("sources", 201, **source | {"fields": FIELDS})
        push(1, stock.ORDER), push(2, stock.ORDER)
        web.call("PUT", "sources/books", body=source | {"fields": WITH_TOWN})
        assert push(3, SWAPPED)["records"] is None
        assert push(4, stock.ORDER)["records"] == stock.things(6, 4)
        assert push(1, SWAPPED)["records"] in (None, stock.things(6, 1))
        assert push(2, stock.ORDER)["records"] == stock.things(6, 2)
