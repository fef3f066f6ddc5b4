import pytest

from sentinel.store.queries import baselines
from tests.support import shop

TYPED = shop.FIELDS | {"price": {"css": shop.FIELDS["price"], "type": "price"}}


@pytest.fixture
def repaired(project):
    project.declare()
    project.check(shop.table())
    assert project.check(shop.cards(), times=2)["outcome"] == "repaired"
    return project


def has_baseline(project):
    with project.stored() as (db, source):
        return baselines.find(db, source.id) is not None


def test_other_settings_do_not_undo_a_repair(repaired):
    repaired.declare(every="5m", confirm=3)
    assert repaired.check()["wrapper_version"] == 2
    assert repaired.authors() == ["config", "repair"]


def test_an_edited_selector_is_trusted_and_the_old_records_stay_until_it_works(project):
    project.declare()
    project.check(shop.table())
    project.declare(item="table.typo tr")
    assert project.check()["outcome"] == "review"
    assert project.records() == shop.records()
    project.declare(fields=shop.FIELDS | {"title": shop.FIELDS["price"]})
    assert project.check()["outcome"] == "ok"
    assert project.records()[0]["title"] == "$12.50"
    assert project.authors() == ["config"] * 3


def test_a_new_type_applies_to_the_repaired_wrapper_and_to_earlier_ones(repaired):
    repaired.declare(fields=TYPED)
    assert has_baseline(repaired)
    assert repaired.check()["wrapper_version"] == 3
    assert repaired.records()[0]["price"] == 12.5
    assert repaired.check(shop.table())["wrapper_version"] == 1
    assert repaired.records()[0]["price"] == 12.5
    assert repaired.authors() == ["config", "repair", "config"]


def test_reordered_fields_reorder_the_records_and_keep_the_repair(repaired):
    repaired.declare(fields=dict(reversed(shop.FIELDS.items())))
    assert repaired.check()["outcome"] == "ok"
    assert list(repaired.records()[0]) == ["price", "author", "title"]


def test_pasting_the_repaired_wrapper_into_the_file_changes_nothing(repaired):
    shown = repaired.run("wrappers", "show", "books").stdout
    url = repaired.site.url("/books")
    repaired.config.write_text(f'[[sources]]\nname = "books"\nurl = "{url}"\n{shown}')
    assert repaired.authors() == ["config", "repair"]
    assert has_baseline(repaired)


def test_a_persons_selectors_are_trusted_at_a_new_address(project, site):
    project.declare()
    project.check(shop.table())
    project.declare(url=site.serve("/stock", shop.table([("1", "22", "in stock")])))
    assert project.check()["outcome"] == "ok"
    assert project.records() == [{"title": "1", "author": "22", "price": "in stock"}]


def test_a_repair_moves_to_a_new_address_but_is_verified_there(repaired, site):
    repaired.declare(url=site.serve("/moved", shop.cards(shop.MORE_BOOKS)))
    assert has_baseline(repaired)
    line = repaired.check()
    assert (line["outcome"], line["wrapper_version"], line["records"]) == ("ok", 2, 9)


def test_new_examples_learn_a_new_wrapper(project):
    project.site.serve("/books", shop.cards())
    for column in (0, 1):
        project.declare(item=None, fields=None, examples=[book[column] for book in shop.BOOKS[:3]])
        project.check(times=2)
        assert project.records() == [{"text": book[column]} for book in shop.BOOKS]
    assert project.authors() == ["examples", "examples"]


def test_a_removed_source_is_paused_and_keeps_its_history(repaired):
    repaired.write()
    assert repaired.status()["paused"]
    assert (repaired.lines("check"), repaired.lines("export")) == ([], [])
    assert "paused" in repaired.refusal("check", "books")
    assert repaired.records() == shop.records()
    repaired.declare()
    assert repaired.check()["wrapper_version"] == 2


def test_a_shorter_interval_takes_effect_at_once(project):
    project.declare(every="7d")
    project.check(shop.table())
    before = project.status()["due_at"]
    project.declare(every="1m")
    assert project.status()["due_at"] < before
