"""Records that are still listed tell look-alike columns apart."""

import pytest

from tests.support.pages import cards, only, table, tools
from tests.support.searching import candidates, is_unsure, sure_repair

OLD = [
    thing | {"width": f"{20 + n * 7 % 31}", "depth": f"{20 + n * 11 % 31}"}
    for n, thing in enumerate(tools(12, seed=1))
]
WRAPPER = {"item": "tbody tr", "fields": {"name": "td", "width": "td:nth-child(2)"}}
GOOD = table(OLD, "<tr><td>{name}</td><td>{width}</td></tr>", ("Tool", "Width"))


@pytest.mark.parametrize("order", ["<i>{width}</i><b>{depth}</b>", "<i>{depth}</i><b>{width}</b>"])
def test_of_two_unlabelled_columns_the_one_with_each_records_old_value_wins(order):
    page = cards(OLD[::-1], f"<article><h3>{{name}}</h3>{order}</article>")
    assert sure_repair(WRAPPER, GOOD, page).records == only(OLD[::-1], "name", "width")


def test_of_two_columns_that_both_moved_the_one_that_kept_its_scale_wins():
    now = [t | {"width": f"{int(t['width']) + 1}", "depth": f"{int(t['width']) * 2}"} for t in OLD]
    page = cards(now, "<article><h3>{name}</h3><i>{depth}</i><b>{width}</b></article>")
    assert candidates(WRAPPER, GOOD, page)[0].records == only(now, "name", "width")


def test_numbers_that_changed_their_unit_in_a_redesign_go_to_a_person():
    now = [thing | {"width": f"{int(thing['width']) * 10}"} for thing in OLD]
    assert is_unsure(WRAPPER, GOOD, cards(now, "<article><h3>{name}</h3><b>{width}</b></article>"))


def test_numbers_that_all_moved_a_little_under_their_old_label_are_the_field():
    now = [thing | {"width": f"{int(thing['width']) + 2}"} for thing in OLD]
    page = cards(now, "<article><h3>{name}</h3><p>Width: <b>{width}</b></p></article>")
    assert sure_repair(WRAPPER, GOOD, page).records == only(now, "name", "width")


def test_one_name_that_recurs_by_chance_does_not_count_against_a_new_list():
    new = [t | {"width": o["depth"]} for t, o in zip(tools(12, seed=5), OLD, strict=True)]
    new[3]["name"] = OLD[1]["name"]
    page = cards(new, "<article><h3>{name}</h3><p>Width: <b>{width}</b></p></article>")
    assert sure_repair(WRAPPER, GOOD, page).records == only(new, "name", "width")
