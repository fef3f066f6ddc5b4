"""What is approved is what was seen, by the API and on the command line."""

import pytest

from sentinel.api import Client
from tests.push import books
from tests.support import shop

UNPRICED = [(title, author, "") for title, author, _ in shop.BOOKS]
DEARER = [(title, author, f"$3{price[1:]}") for title, author, price in shop.BOOKS]


def open_review(web):
    (review,) = web.get("reviews")["items"]
    return review


@pytest.mark.parametrize("later", [shop.BOOKS[:3], DEARER], ids=["fewer", "other prices"])
def test_an_approval_with_no_argument_publishes_only_what_its_review_showed(
    waiting, project, later
):
    assert waiting.check(shop.cards(later))["review"] == 2
    assert "See review 2" in waiting.refusal("reviews/1/approve")
    assert "See review 2" in project.refusal("review", "approve", 1)
    assert waiting.records() == shop.records()
    shown = open_review(waiting)["candidates"][0]["records"]
    waiting.post("reviews/2/approve")
    assert waiting.records() == shown


def test_small_steps_do_not_add_up_unseen(waiting):
    reviews = [waiting.check(shop.cards(shop.MORE_BOOKS[n:]))["review"] for n in range(1, 5)]
    assert reviews == [1, 1, 1, 2]


def test_successors_keep_the_review_and_are_published(waiting, project):
    assert waiting.check(shop.cards(shop.MORE_BOOKS[1:]))["review"] == 1
    assert project.lines("review", "approve", 1)[0]["records"] == 8
    assert waiting.records() == shop.records(shop.MORE_BOOKS[1:])


def test_the_page_is_fine_only_as_it_was_shown(web, project):
    web.start(project.source(min_confidence=1.0))
    web.check(shop.table())
    web.check(shop.table(UNPRICED), times=2)
    seen = open_review(web)["snapshot"]
    assert web.check(shop.table(UNPRICED[:4]))["review"] == 2
    assert "See review 2" in project.refusal("review", "accept", 1)
    assert "went from 8 to 4" in web.refusal("reviews/2/accept", snapshot=seen)
    assert web.post("reviews/2/accept")["records"] == 4


def test_a_review_that_gains_a_page_or_candidates_is_a_new_one(web, project):
    web.start(project.source(min_confidence=1.0, patience="0s", confirm=1))
    web.check(shop.table())
    assert web.check("down", status=500)["review"] == 1
    assert web.check(shop.cards())["review"] == 2
    assert "See review 2" in web.refusal("reviews/1/approve")


def test_a_newer_page_that_did_not_refresh_the_review_can_be_looked_at_and_answered(web, project):
    web.start(project.source(min_confidence=1.0))
    web.check(shop.table())
    web.check(shop.cards(), times=2)
    cut = (
        shop.cards(shop.BOOKS[:3])
        .replace("New books", "Page not found")
        .replace("Corner Books<", "404<")
    )
    assert web.check(cut)["outcome"] == "unavailable"
    newest = open_review(web)["newest_snapshot"]
    assert f"snapshot {newest}" in web.refusal("reviews/1/approve")
    assert f"--snapshot {newest}" in project.run("review", "show", 1).stdout
    there = web.get("reviews/1", snapshot=newest)
    assert project.lines("review", "show", 1, "--snapshot", newest) == [there]
    assert project.lines("review", "approve", 1, "--snapshot", newest)[0]["records"] == 3
    assert web.records() == there["candidates"][0]["records"]


def test_an_edit_is_refused_if_the_page_has_become_another(healthy):
    wrapper = shop.TABLE_WRAPPER | {"fields": {"title": "td", "price": "td:last-child"}}
    seen = healthy.post("sources/books/preview", wrapper=wrapper)["snapshot"]
    healthy.check(shop.table(DEARER))
    assert "`price` has changed" in healthy.refusal(
        "sources/books/wrappers", wrapper=wrapper, snapshot=seen
    )


def test_pruning_keeps_the_page_that_a_review_opened_on(web, project):
    web.start(project.source(min_confidence=1.0), retention={"snapshots": 1})
    web.check(shop.table())
    web.check(shop.cards(), times=2)
    web.check(shop.cards() + "<p>1</p>")
    seen = open_review(web)["snapshot"]
    web.check(shop.cards() + "<p>2</p>")
    assert project.lines("prune")[0]["snapshots"] == 1
    assert "pruned" in web.refusal("reviews/1/approve", 404, snapshot=seen)
    assert web.post("reviews/1/approve")["records"] == 8


@pytest.mark.parametrize(
    ("settings", "books", "named"),
    [
        ({"min_records": 5}, shop.BOOKS[:4], "change `min_records`"),
        (
            {"price": {"type": "price"}},
            [(*b[:2], "Ask") for b in shop.BOOKS],
            "the `type` of `price`",
        ),
        ({"price": {"required": True}}, UNPRICED, "`required` of `price`"),
    ],
)
def test_a_page_that_a_setting_forbids_names_that_setting(project, settings, books, named):
    price = {"css": shop.FIELDS["price"], **settings.get("price", {})}
    project.declare(fields=shop.FIELDS | {"price": price}, min_records=settings.get("min_records"))
    project.check(shop.table())
    project.check(shop.table(books), times=2)
    shown, refusal = project.run("review", "show", 1).stdout, project.refusal("review", "accept", 1)
    assert named in shown and "review accept" not in shown
    assert named in refusal and "finds nothing" not in refusal


def test_a_pick_is_offered_though_it_was_rejected(waiting):
    waiting.post("reviews/1/reject")
    best = waiting.post("sources/books/candidates", pointers={"price": "$8.99"})["items"][0]
    assert best["records"] == shop.records(shop.MORE_BOOKS)
    waiting.post("sources/books/wrappers", wrapper=best["wrapper"])
    assert waiting.check(shop.cards())["outcome"] == "ok"


def test_a_changed_footer_does_not_reopen_a_rejected_review(waiting):
    waiting.post("reviews/1/reject")
    for page in (shop.cards(shop.MORE_BOOKS), shop.cards()):
        footed = page + "<ul><li><b>Terms</b> <i>of use</i><li><b>Privacy</b> <i>notice</i></ul>"
        assert waiting.check(footed)["review"] is None


def test_a_rejection_can_be_taken_back(waiting, project):
    assert "cannot be reopened" in waiting.refusal("reviews/1/reopen")
    waiting.post("reviews/1/reject")
    assert project.lines("review", "reopen", 1)[0]["status"] == "open"
    assert waiting.check()["review"] == 1
    assert waiting.post("reviews/1/approve")["records"] == 9


@pytest.mark.parametrize("pushed", [True, False])
def test_of_many_pages_only_the_one_that_was_seen_is_published_on_a_persons_word(
    web, project, site, pushed
):
    urls = [site.url(f"/{number}") for number in range(8)]
    listed = {} if pushed else {"push": False, "urls": urls}
    web.start(books.SOURCE | {"min_confidence": 1.0} | listed)

    def show(layout, stock):
        for url, book in zip(urls, stock, strict=True):
            if pushed:
                Client(web.address).push("books", url, layout(book))
            site.serve(url.removeprefix(site.url("")), layout(book))
        return pushed or web.check(times=2)

    show(books.old_page, shop.BOOKS)
    show(books.new_page, shop.BOOKS)
    seen = open_review(web)
    show(lambda book: books.new_page(book) + "<p>Seen by 7</p>", shop.BOOKS)
    assert open_review(web)["id"] == seen["id"]
    show(books.new_page, DEARER)
    web.refusal(f"reviews/{seen['id']}/approve")
    assert web.records() == shop.records()
    review = open_review(web)
    review = web.get(f"reviews/{review['id']}", snapshot=review["newest_snapshot"])
    web.post(f"reviews/{review['id']}/approve", snapshot=review["snapshot"])
    assert [r for r in web.records() if r not in shop.records()] == review["candidates"][0][
        "records"
    ]


def test_a_rollback_is_refused_if_it_would_no_longer_do_what_was_shown(waiting):
    waiting.post("reviews/1/approve")
    plan = waiting.get("sources/books/rollback", to=1)
    assert plan["records"] == shop.records()
    shown = {name: plan[name] for name in ("to", "replaces", "snapshot")}
    waiting.check(shop.table(shop.MORE_BOOKS))
    assert "Look again" in waiting.refusal("sources/books/rollback", **shown)
    shown["snapshot"] = waiting.get("sources/books/rollback", to=1)["snapshot"]
    assert waiting.post("sources/books/rollback", **shown)["records"] == 9
