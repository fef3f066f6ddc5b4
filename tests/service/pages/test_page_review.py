"""The review of one held page, while its source is healthy."""

import pytest

from sentinel.store.queries import outbox
from tests.support.project import eventually
from tests.support.vacancies import framed, new_design, old_design, serve, source, vacancy

ALL = range(13)


@pytest.fixture
def board(project, site):
    project.write(source(urls=serve(site, ALL)))
    project.check()
    return project


def stale(project):
    return [n for n, line in enumerate(project.lines("export")) if line["stale"]]


def notices(project):
    with project.stored() as (db, _):
        return [notice.kind for notice in outbox.between(db, 0, 1000, 1000)]


def answer(project, *arguments):
    result = project.run("review", *arguments)
    assert result.exit_code == 0, result.output
    return result.output


def test_a_page_that_stays_held_gets_one_review_and_one_notice(board, site):
    serve(site, [4], salary="Negotiable")
    assert board.check()["review"] is None
    lines = [board.check(), board.check()]
    review = lines[0]["review"]
    assert [(line["outcome"], line["review"]) for line in lines] == [("ok", review)] * 2
    assert (board.status()["review"], notices(board)) == (review, ["held"])
    shown = answer(board, "show", review)
    assert f"Published from {site.url('/jobs/4')}: 1 record" in shown
    assert vacancy(4)["salary"] in shown
    serve(site, [4])
    assert board.check()["review"] is None
    assert board.lines("review", "show", review)[0]["status"] == "recovered"


def test_accepting_a_page_releases_those_like_it_and_no_others(board, site):
    serve(site, [4, 5], salary="Negotiable")
    serve(site, [6], salary="Apply now")
    review = board.check(times=2)["review"]
    assert stale(board) == [4, 5, 6]
    answer(board, "accept", review)
    following = board.check()["review"]
    assert [record["salary"] for record in board.records()[4:6]] == ["Negotiable"] * 2
    assert (stale(board), notices(board)) == ([6], ["held"])
    assert site.url("/jobs/6") in board.lines("review", "show", following)[0]["reasons"][0]


def test_the_fix_for_one_page_is_used_beside_the_wrapper_until_many_need_it(board, site):
    serve(site, [4], new_design, town="Oslo")
    answer(board, "approve", board.check(times=2)["review"])
    serve(site, [5], new_design)
    line = board.check()
    assert (line["wrapper_version"], line["review"], stale(board)) == (1, None, [])
    assert board.records()[4] == vacancy(4, town="Oslo")
    assert (board.authors(), board.status()["file_behind"]) == (["config", "page"], False)
    serve(site, [6, 7], new_design)
    line = board.check()
    assert (line["outcome"], line["wrapper_version"], stale(board)) == ("repaired", 3, [])


def test_a_rollback_undoes_the_fix_for_one_page(board, site):
    serve(site, [4], new_design)
    answer(board, "approve", board.check(times=2)["review"])
    assert board.run("wrappers", "rollback", "books").exit_code == 0
    board.check()
    assert board.records() == [vacancy(n) for n in ALL if n != 4]


def test_a_rejection_answers_for_pages_held_alike_and_not_for_later_ones(board, site):
    for number in (4, 5):
        site.serve(f"/jobs/{number}", framed("Area", f"<h2>Area {number}</h2>" * 40))
    answer(board, "reject", board.check(times=2)["review"])
    assert board.check()["review"] is None
    serve(site, [6], salary="Negotiable")
    review = board.check(times=2)["review"]
    answer(board, "accept", review)
    assert board.check()["review"] is None
    assert (stale(board), notices(board)) == ([4, 5], ["held", "held"])


def test_a_break_of_the_source_replaces_the_review_of_a_page_and_is_announced(board, site):
    serve(site, [4], salary="Negotiable")
    review = board.check(times=2)["review"]
    serve(site, ALL, salary=None)
    assert board.check()["review"] is None
    assert "is closed" in board.refusal("review", "accept", review)
    assert board.check()["outcome"] == "review"
    assert notices(board) == ["held", "broke"]


def test_the_review_follows_its_page_and_an_answer_covers_only_what_was_seen(board, site):
    serve(site, [4], salary="Negotiable")
    review = board.check(times=2)["review"]
    serve(site, [4], lambda job: f"{old_design(job)}<!-- again -->", salary="Negotiable")
    assert board.check()["review"] == review
    serve(site, [4], salary="Apply now")
    assert board.check()["review"] not in (None, review)
    assert (len(board.lines("review", "list")), notices(board)) == (1, ["held"])


def test_a_page_that_looks_like_another_is_asked_about_after_the_patience(project, site):
    project.write(source(urls=serve(site, ALL), patience="1s"))
    project.check()
    site.redirect("/jobs/4", serve(site, [50])[0])
    site.serve("/jobs/5", "gone", 404)
    assert project.check()["review"] is None
    answer(project, "accept", eventually(lambda: project.check()["review"]))
    assert (project.records()[4], project.check()["review"]) == (vacancy(50), None)
