"""Sources on one template: the daemon's groups, and one fix for all of them."""

import re

from sentinel.service.check.load_state import load_source
from tests.support import documents, shop
from tests.support.project import eventually
from tests.support.shelves import SHELVES, framed, redesign


def group_of(web, name):
    return web.get(f"sources/{name}")["group"]


def test_sources_that_break_together_are_one_incident(grouped):
    assert group_of(grouped, "alone") is None
    for name in SHELVES:
        redesign(grouped, name)
    grouped.regroup()
    (group,) = {review["group"] for review in grouped.get("reviews")["items"]}
    overview = grouped.http.get("/").text
    assert "1 incident needs you" in overview and "and 2 others on one template" in overview
    assert len(grouped.get("sources", group=group)["items"]) == 3


def test_one_approval_fixes_those_on_which_it_holds(grouped):
    redesign(grouped, "books")
    redesign(grouped, "sale")
    stranger = redesign(grouped, "gifts", shop.bullets)
    others = grouped.post("reviews/1/approve", incident=True)["others"]
    assert [(other["source"], other["outcome"], other["review"]) for other in others] == [
        ("sale", "repaired", None),
        ("gifts", "review", stranger),
    ]
    assert grouped.records("sale") == shop.records(SHELVES["sale"])
    assert "review 1" in grouped.get("sources/sale/wrappers")["items"][-1]["reasons"][0]
    assert grouped.check(name="sale")["outcome"] == "ok"


def test_an_approval_stays_with_its_source_unless_asked(grouped, project):
    for name in SHELVES:
        redesign(grouped, name)
    assert grouped.post("reviews/1/approve")["others"] == []
    lines = project.lines("review", "approve", 2, "--incident")
    assert [(line["source"], line["outcome"]) for line in lines] == [
        ("sale", "repaired"),
        ("gifts", "repaired"),
    ]


def test_a_fix_is_not_applied_to_another_list_that_looks_alike(web, project):
    def both(layout, name):
        second = layout(shop.BOOKS[4:]).replace(name, "used")
        return framed(layout(shop.BOOKS[:4]) + second)

    used = project.source("used", item="table.used tbody tr", min_confidence=1.0)
    web.start(project.source(min_confidence=1.0), used)
    for name in ("books", "used"):
        web.check(both(shop.table, "books"), name=name)
    web.regroup()
    for name in ("books", "used"):
        web.check(both(shop.cards, "shelf"), times=2, name=name)
    fix = shop.CARD_WRAPPER | {"item": "#shelf .book"}
    (other,) = web.post("reviews/1/approve", wrapper=fix, incident=True)["others"]
    assert (other["outcome"], web.records("used")) == ("review", shop.records()[4:])


def test_a_source_that_breaks_later_is_offered_the_fix(grouped):
    own = shop.CARD_WRAPPER | {"item": "main #shelf > div.book"}
    grouped.post(f"reviews/{redesign(grouped, 'books')}/approve", wrapper=own)
    assert "Fix from books" in grouped.http.get(f"/reviews/{redesign(grouped, 'sale')}").text


def test_the_offered_fix_names_the_source_that_it_was_chosen_for(grouped):
    own = shop.CARD_WRAPPER | {"item": "main #shelf > div.book"}
    review = redesign(grouped, "books")
    redesign(grouped, "sale")
    grouped.post("sources/gifts/pause")
    grouped.post(f"reviews/{review}/approve", wrapper=own, incident=True)
    assert "Fix from books" in grouped.http.get(f"/reviews/{redesign(grouped, 'gifts')}").text


def start_shelves(web, project, count, unchecked=(), headers=True):
    names = [f"shelf{number}" for number in range(count)]
    web.start(*(project.source(name, min_confidence=1.0) for name in (*names, *unchecked)))
    page = shop.table() if headers else re.sub("<thead>.*</thead>", "", shop.table())
    for name in names:
        web.check(framed(page), name=name)
    web.regroup()
    return names


def test_an_approval_for_all_fixes_or_names_each_however_far_it_has_got(web, project):
    names = start_shelves(web, project, 5, unchecked=["new"])
    for name, times in zip(names, (2, 2, 1), strict=False):
        web.check(framed(shop.cards()), times=times, name=name)
    others = web.post("reviews/1/approve", incident=True)["others"]
    assert [(each["source"], each["outcome"]) for each in others] == [
        ("shelf1", "repaired"),
        ("shelf2", "repaired"),
        ("shelf3", "ok"),
        ("shelf4", "ok"),
        ("new", "suspect"),
    ]
    assert "never been checked" in others[-1]["reasons"][0]
    later = web.check(framed(shop.cards()), name="shelf3")
    assert (later["outcome"], '"shelf0"' in later["reasons"][0]) == ("repaired", True)
    web.post("sources/shelf0/rollback")
    assert web.check(framed(shop.cards()), name="shelf4")["outcome"] == "suspect"


def test_a_fix_that_waits_for_a_source_must_still_pass_there(web, project):
    first, second = start_shelves(web, project, 2)
    web.check(framed(shop.cards()), times=2, name=first)
    web.post("reviews/1/approve", incident=True)
    swapped = [(title, price, author) for title, author, price in shop.BOOKS]
    assert web.check(framed(shop.cards(swapped)), times=2, name=second)["outcome"] == "review"


def test_new_prices_that_were_approved_may_be_new_on_the_others_too(web, project):
    def redesigned(name, factor, label):
        books = [(*book[:2], f"${float(book[2][1:]) * factor:.2f}") for book in shop.BOOKS]
        page = shop.cards(books).replace("<b class", f"<i>{label}</i> <b class")
        web.check(framed(page), times=2, name=name)

    approved, alike, far, relabelled = start_shelves(web, project, 4, headers=False)
    redesigned(approved, 1.1, "Online:")
    redesigned(alike, 1.15, "Online:")
    redesigned(far, 2, "Online:")
    redesigned(relabelled, 1.1, "Members:")
    others = web.post("reviews/1/approve", wrapper=shop.CARD_WRAPPER, incident=True)["others"]
    assert [each["outcome"] for each in others] == ["repaired", "review", "review"]


def test_one_markup_in_two_template_groups_is_one_incident(web, project):
    names = [f"shelf{number}" for number in range(12)]
    web.start(*(project.source(name, min_confidence=1.0, confirm=1) for name in names))

    def stock(name):
        # The long lists come first, and share far more than the short ones have.
        count = 2 if name in sorted(names)[-2:] else 60
        return [(f"{name} vol. {n}", "Ada Quill", f"${n}.50") for n in range(count)]

    for name in names:
        web.check(framed(shop.table(stock(name))), name=name)
    web.regroup()
    assert len({group_of(web, name) for name in names} - {None}) == 2
    for name in ("shelf0", "shelf9"):
        web.check(framed(shop.cards(stock(name))), name=name)
    assert "1 incident," in web.http.get("/reviews").text
    others = web.post("reviews/1/approve", wrapper=shop.CARD_WRAPPER, incident=True)["others"]
    assert (others[0]["source"], others[0]["outcome"], len(others)) == ("shelf9", "repaired", 11)


def test_causes_are_told_apart(web, project):
    names = [f"shelf{number}" for number in range(9)]
    web.start(*(project.source(name, min_confidence=1.0, patience="0s") for name in names))
    for name in names:
        web.check(framed(shop.table()), name=name)
    web.regroup()
    for number, name in enumerate(names):
        books = shop.BOOKS[number // 5 :]
        unpriced = shop.table([(*book[:2], "") for book in books])
        cause = [
            (shop.cards(books), 200),
            (unpriced, 200),
            (shop.notice(), 200),
            ("", 404),
            ("", 500),
        ]
        page, status = cause[number % 5]
        web.check(framed(page), times=2, name=name, status=status)
    queue = web.http.get("/reviews").text
    assert "5 incidents," in queue and queue.count("and 1 other on one template") == 4


def test_a_rejection_for_all_closes_the_reviews_that_offer_the_same(grouped):
    redesign(grouped, "books")
    redesign(grouped, "sale")
    redesign(grouped, "gifts", shop.bullets)
    others = grouped.post("reviews/1/reject", incident=True)["others"]
    assert [(each["source"], each["status"]) for each in others] == [
        ("sale", "rejected"),
        ("gifts", "open"),
    ]


def test_a_candidate_that_was_approved_elsewhere_says_so(grouped):
    grouped.post(f"reviews/{redesign(grouped, 'books')}/approve")
    page = grouped.http.get(f"/reviews/{redesign(grouped, 'sale')}").text
    assert "A person chose these selectors" in page and "Fix from" not in page


def test_skipping_leads_to_the_next_incident(grouped):
    for name in SHELVES:
        redesign(grouped, name)

    def following(review):
        return grouped.http.get(f"/reviews/next?after={review}").headers["Location"]

    assert [following(1), following(3)] == ["/reviews/2", "/reviews/1"]
    page = "<p><b>Oak</b> <i>Anon</i> <u>1</u></p><p><b>Elm</b> <i>Anon</i> <u>1</u></p>"
    assert grouped.check(page, times=2, name="alone")["review"] == 4
    assert [following(1), following(4)] == ["/reviews/4", "/reviews/1"]


def test_ten_pages_make_a_frame_that_reaches_the_decision(web, project):
    names = [f"shelf{number}" for number in range(10)]
    web.start(*map(project.source, names))

    def frame():
        web.regroup()
        with project.stored(names[0]) as (db, source):
            return load_source(db, source, web.workspace.config.sources[names[0]]).state.frame.texts

    for name in names:
        if name == names[-1]:
            assert frame() == set()
        web.check(framed(shop.table([(f"{name} {n}", name, f"${n}") for n in "12"])), name=name)
    assert "Aisle 3" in frame() and "shelf0 1" not in frame()


def test_the_daemon_groups_new_sources_by_itself(project, site):
    for name, books in SHELVES.items():
        site.serve(f"/{name}", framed(shop.table(books)))

    def groups():
        return [line["group"] for line in project.lines("status")]

    project.write(*map(project.source, SHELVES))
    with project.daemon():
        eventually(lambda: groups() == ["127.0.0.1#1"] * 3)
        project.write(*map(project.source, ["books", "sale"]))
        eventually(lambda: groups() == ["127.0.0.1#1", "127.0.0.1#1", None])


def test_sources_on_one_api_form_a_group_apart_from_other_documents(web, project):
    bodies = {"north": documents.api(), "south": documents.api(documents.OTHER_LOTS)}
    other = project.source("feed", **documents.FEED_WRAPPER)
    web.start(*(project.source(name, **documents.JSON_WRAPPER) for name in bodies), other)
    for name, body in (bodies | {"feed": documents.rss()}).items():
        web.check(body, name=name)
    web.regroup()
    groups = {line["source"]: line["group"] for line in web.get("sources")["items"]}
    assert groups["north"] == groups["south"] != groups["feed"]
