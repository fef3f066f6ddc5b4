"""Edits that meet a source after its site, or a person, has moved on."""

import pytest

from tests.support import stock, vacancies
from tests.support.stock import ITEM, ORDER, SWAPPED, THINGS, columns, table

FIELDS = columns(*ORDER)


def edit(project, fields=FIELDS, item=ITEM, **settings):
    project.declare(item=item, fields=fields, **settings)


def unmerged_sync(project):
    """The config as a sync writes it. The file stays as it was."""
    deployed = project.config.read_text()
    assert project.run("wrappers", "sync").exit_code == 0
    synced = project.config.read_text()
    project.config.write_text(deployed)
    assert synced != deployed
    return synced


def assert_right(project, things=THINGS):
    assert project.check()["outcome"] == "ok"
    assert project.records() == things


class TestWhenTheOldLayoutIsBack:
    def test_a_sync_of_the_repair_is_not_trusted(self, swapped):
        synced = unmerged_sync(swapped)
        swapped.check(table())
        swapped.config.write_text(synced)
        assert_right(swapped)
        assert swapped.status()["file_behind"]

    def test_another_address_is_read_with_the_selectors_in_use(self, swapped, site):
        swapped.check(table())
        edit(swapped, url=site.serve("/moved", table()))
        assert_right(swapped)
        assert not swapped.status()["file_behind"]

    @pytest.mark.parametrize(
        "fields", [columns("name", "price"), FIELDS | {"sku": FIELDS["town"]}], ids=["out", "moved"]
    )
    def test_an_edit_that_is_taken_back_does_not_bring_the_repair(self, swapped, fields):
        swapped.check(table())
        edit(swapped, fields)
        swapped.check()
        edit(swapped)
        assert_right(swapped)


def test_a_sync_of_an_approval_that_was_rolled_back_is_not_trusted(project):
    edit(project, min_confidence=1.0)
    project.check(table())
    project.run("review", "approve", project.check(table(SWAPPED), times=2)["review"])
    synced = unmerged_sync(project)
    project.run("wrappers", "rollback", "books")
    project.check(table())
    project.config.write_text(synced)
    assert_right(project)


def test_another_address_and_item_undo_no_repair(swapped, site):
    edit(swapped, item=f"{ITEM}:nth-child(-n+5)", url=site.serve("/moved", table(SWAPPED)))
    assert_right(swapped, THINGS[:5])


class TestWhileBroken:
    @pytest.fixture
    def broken(self, project):
        edit(project, min_confidence=1.0)
        project.check(table())
        assert project.check(table(SWAPPED), times=2)["outcome"] == "review"
        return project

    def test_another_encoding_is_no_reason_to_trust_the_fields(self, broken):
        edit(broken, encoding="utf-8")
        review = broken.check(times=2)["review"]
        assert broken.records() == THINGS
        assert broken.run("review", "approve", review).exit_code == 0
        assert_right(broken)

    def test_another_address_may_have_other_records(self, broken, site):
        others = stock.things(4, seed=7)
        edit(broken, url=site.serve("/moved", table(of=others)))
        assert_right(broken, others)


class TestManyPages:
    ALL = range(13)

    def test_a_reverted_sync_does_not_spread_the_fix_for_one_page(self, project, site):
        def redesigned(job):
            return vacancies.old_design(job).replace('class="', 'class="new-')

        project.write(vacancies.source(urls=vacancies.serve(site, self.ALL)))
        project.check()
        written = project.config.read_text()
        vacancies.serve(site, self.ALL, redesigned)
        assert project.check()["outcome"] == "repaired"
        project.run("wrappers", "sync")
        vacancies.serve(site, [4], vacancies.new_design)
        assert project.run("review", "approve", project.check(times=2)["review"]).exit_code == 0
        project.config.write_text(written)
        assert_right(project, [vacancies.vacancy(number) for number in self.ALL])
        assert project.authors() == ["config", "repair", "page"]

    def test_a_sync_says_that_some_pages_need_other_selectors(self, project, site):
        def serve(*orders):
            pages = enumerate(orders, 1)
            return [site.serve(f"/{n}", table(order, stock.things(6, n))) for n, order in pages]

        edit(project, url=None, urls=serve(*[ORDER] * 4))
        project.check()
        serve(*[SWAPPED] * 4)
        assert project.check()["outcome"] == "repaired"
        assert project.run("wrappers", "sync").stderr == ""
        serve(ORDER, *[SWAPPED] * 3)
        assert project.check()["outcome"] == "ok"
        assert 'Some pages of "books"' in project.run("wrappers", "sync", "--check").stderr
