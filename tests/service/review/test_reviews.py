import pytest

from tests.support import shop


@pytest.fixture
def waiting(project):
    """No candidate is certain, so with this threshold a redesign goes to review 1."""
    project.declare(min_confidence=1.0)
    project.check(shop.table())
    assert project.check(shop.cards(shop.MORE_BOOKS), times=2)["review"] == 1
    return project


def queue(project):
    return project.lines("review", "list")


def test_a_review_offers_whole_candidates_and_publishes_none(waiting):
    (review,) = queue(waiting)
    best = review["candidates"][0]
    assert (review["source"], best["records"]) == ("books", shop.records(shop.MORE_BOOKS))
    assert best["wrapper"]["item"] and best["reasons"] and 0 < best["confidence"] < 1
    assert waiting.records() == shop.records()
    shown = waiting.run("review", "show", 1).stdout
    assert "Candidate 1: 9 records" in shown
    assert "sentinel review approve 1" in shown


def test_later_checks_refresh_the_one_review(waiting):
    waiting.check(shop.cards(shop.BOOKS[1:]))
    assert waiting.check("down", status=500)["review"] == 1
    (review,) = queue(waiting)
    assert (review["id"], review["candidates"][0]["records"]) == (1, shop.records()[1:])


def test_a_review_closes_itself_when_the_site_recovers(waiting):
    assert waiting.check(shop.table())["outcome"] == "ok"
    assert queue(waiting) == []
    assert "the source has recovered" in waiting.refusal("review", "approve", 1)


def test_approval_publishes_at_once_and_only_once(waiting):
    fetched_at = waiting.status()["checked_at"]
    assert waiting.lines("review", "approve", 1)[0]["wrapper_version"] == 2
    assert waiting.records() == shop.records(shop.MORE_BOOKS)
    assert waiting.status()["fetched_at"] <= fetched_at
    assert "approved already" in waiting.refusal("review", "approve", 1)
    assert waiting.check()["outcome"] == "ok"
    assert waiting.authors() == ["config", "review"]


def test_an_approval_never_lands_on_a_candidate_that_was_not_shown(waiting):
    waiting.check(shop.bullets())
    assert "See review 2." in waiting.refusal("review", "approve", 1)
    assert [review["id"] for review in queue(waiting)] == [2]


def test_a_candidate_must_hold_on_the_newest_page(waiting):
    waiting.check(shop.notice())
    assert "does not hold on the newest page" in waiting.refusal("review", "approve", 1)
    assert (waiting.records(), len(queue(waiting))) == (shop.records(), 1)


def test_an_edit_closes_the_review(waiting):
    waiting.declare(**shop.CARD_WRAPPER)
    assert "has changed since" in waiting.refusal("review", "approve", 1)
    assert waiting.check()["outcome"] == "ok"


def test_after_a_rejection_the_source_is_unhealthy_but_quiet(waiting):
    waiting.run("review", "reject", 1)
    waiting.declare(min_confidence=0.9)
    line = waiting.check(times=3)
    assert (line["outcome"], line["review"], queue(waiting)) == ("review", None, [])
    assert waiting.run("status").exit_code == 1
    assert waiting.records() == shop.records()


def test_another_redesign_after_a_rejection_is_asked_about(waiting):
    waiting.run("review", "reject", 1)
    assert waiting.check(shop.bullets())["review"] == 2


def test_accepting_the_page_makes_it_the_baseline(project):
    unpriced = [(title, author, "") for title, author, _ in shop.BOOKS]
    project.declare()
    project.check(shop.table())
    assert project.check(shop.table(unpriced), times=2)["review"] == 1
    assert "sentinel review accept 1" in project.run("review", "show", 1).stdout
    assert project.lines("review", "accept", 1)[0]["outcome"] == "ok"
    assert project.records()[0]["price"] is None
    assert project.check(shop.table(unpriced[1:]))["outcome"] == "ok"
    assert project.authors() == ["config"]


def test_a_page_where_the_wrapper_finds_nothing_cannot_be_accepted(waiting):
    assert "finds nothing to publish" in waiting.refusal("review", "accept", 1)


def test_a_lasting_outage_is_a_review_with_no_candidates(project):
    project.declare(patience="0s")
    assert project.check("down", status=500)["review"] == 1
    assert queue(project)[0]["candidates"] == []
    assert "500" in project.run("review", "show", 1).stdout
    assert "no candidate 1" in project.refusal("review", "approve", 1)
    assert "no page to accept" in project.refusal("review", "accept", 1)
    project.run("review", "reject", 1)
    assert project.check()["review"] is None


def test_unknown_numbers_are_refused(waiting):
    assert "there is no review 7" in waiting.refusal("review", "show", 7)
    assert "there is no review" in waiting.refusal("review", "reject", 10**30)
    assert "no candidate 0" in waiting.refusal("review", "approve", 1, "--candidate", 0)
