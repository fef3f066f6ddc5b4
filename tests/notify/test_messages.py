"""Which messages a channel gets."""

import pytest

from sentinel.store.queries import outbox
from sentinel.store.schema import NOTICES
from tests.support import shop
from tests.support.postgres import always_write
from tests.support.receiver import SECRET
from tests.support.rows import set_columns


def send(project):
    result = project.run("notify", "send")
    assert result.exit_code == 0, result.output


def test_one_message_for_an_incident_and_one_for_its_end(any_project, receiver):
    project = always_write(
        any_project, notify=[receiver.channel()], public_url="https://s.example/"
    )
    project.declare(min_confidence=1.0)
    project.check(shop.table())
    project.check(shop.notice(), times=2)
    project.check(shop.table())
    send(project)
    assert receiver.posts == []

    project.check(shop.cards(), times=4)
    project.check(shop.notice())
    assert project.check(shop.bullets(), times=2)["review"] == 2
    send(project)
    (opened,) = receiver.accepted()
    assert (opened["type"], opened["data"]["source"]) == ("incident.opened", "books")
    assert opened["data"]["url"] == "https://s.example/reviews/1"
    assert opened["data"]["reasons"]

    project.run("review", "approve", 2)
    project.check(times=2)
    send(project)
    _, resolved = receiver.accepted()
    assert (resolved["type"], resolved["data"]["recovered"]) == ("incident.resolved", ["books"])
    assert resolved["data"]["incident"] == opened["data"]["incident"]


def test_sources_of_one_template_share_an_incident(project, site, receiver):
    names = ["north", "south", "west"]
    channels = [receiver.channel(), receiver.channel("southern", sources="s*")]
    always_write(project, notify=channels)
    project.write(*(project.source(name, min_confidence=1.0) for name in names))

    def serve(page, *chosen):
        for name in chosen:
            site.serve(f"/{name}", page)
            project.run("check", name)
            project.run("check", name)
        send(project)

    serve(shop.table(), *names)
    for name in names:
        with project.stored(name) as (db, source):
            set_columns(db, source.id, template_group="shop")
    serve(shop.cards(), *names)
    assert [each["data"]["source"] for each in receiver.accepted()] == ["north"]
    assert [each["data"]["source"] for each in receiver.accepted("southern")] == ["south"]

    serve(shop.table(), "north", "south")
    assert receiver.types() == ["incident.opened"]
    assert receiver.types("southern") == ["incident.opened", "incident.resolved"]

    project.write(*(project.source(name) for name in names[:2]))
    send(project)
    ending = receiver.accepted()[1]["data"]
    assert (ending["recovered"], ending["removed"]) == (["north", "south"], ["west"])


def test_a_long_outage_is_an_incident_and_a_repair_is_told_on_request(project, receiver):
    always_write(project, notify=[receiver.channel(), receiver.channel("all", events="repairs")])
    project.declare(patience="0s")
    project.check(shop.table())
    project.check("gone", status=500)
    project.check(shop.table())
    assert project.check(shop.cards(), times=2)["outcome"] == "repaired"
    send(project)
    assert receiver.types() == ["incident.opened", "incident.resolved"]
    (repair,) = receiver.accepted("all")
    assert (repair["type"], repair["data"]["wrapper_version"]) == ("source.repaired", 2)
    assert repair["data"]["wrapper"] == project.lines("wrappers", "show", "books")[0]["wrapper"]


def test_a_channel_with_tags_hears_only_of_sources_that_have_them(project, site, receiver):
    always_write(project, notify=[receiver.channel(events="changes", tags=["eu"])])
    project.write(project.source("north", tags=["eu", "cold"]), project.source("south"))
    for name in ("north", "south"):
        site.serve(f"/{name}", shop.table())
    project.lines("check")
    send(project)
    items = [item for message in receiver.accepted() for item in message["data"]["items"]]
    assert {item["source"] for item in items} == {"north"}


def test_a_new_channel_hears_nothing_of_the_past(project, receiver):
    project.declare(min_confidence=1.0)
    project.check(shop.table())
    project.check(shop.cards(), times=2)
    always_write(project, notify=[receiver.channel(events=["incidents", "changes"])])
    project.declare(min_confidence=1.0)
    project.check(shop.table())
    send(project)
    assert receiver.posts == []


def test_a_check_that_is_not_stored_leaves_no_notice(project, monkeypatch):
    project.declare(min_confidence=1.0)
    project.check(shop.table())
    project.check(shop.cards())
    add = outbox.add

    def add_and_fail(*arguments, **details):
        add(*arguments, **details)
        raise ZeroDivisionError

    monkeypatch.setattr(outbox, "add", add_and_fail)
    with pytest.raises((ZeroDivisionError, ExceptionGroup)):
        project.check()
    with project.stored() as (db, source):
        assert (db.execute(NOTICES.select()).all(), source.review_id) == ([], None)


def test_the_pushed_feed_equals_the_pulled_one(any_project, site, receiver, monkeypatch):
    monkeypatch.setattr("sentinel.service.output.outbox_messages.BATCH_BYTES", 1000)
    channel = receiver.channel(events="changes", sources=["books"])
    project = always_write(any_project, notify=[channel])
    project.write(project.source(key="title"), project.source("other"))
    site.serve("/other", shop.table())
    project.check(shop.table())
    project.run("check", "other")
    project.check(shop.table([("Tea 茶", "Ada Quill", "$1.00"), *shop.BOOKS[1:]]))
    send(project)
    batches = [payload["data"]["items"] for payload in receiver.accepted()]
    assert len(batches) > 1
    assert [item for batch in batches for item in batch] == project.lines("changes", "books")


def test_apprise_gets_words_in_which_page_text_calls_nobody(project, receiver):
    address = f"json://127.0.0.1:{receiver.server_port}/chat"
    channel = {"name": "chat", "apprise": address, "events": ["incidents", "changes"]}
    always_write(project, notify=[channel], listen="0.0.0.0:8470").declare(min_confidence=1.0)
    books = [("@everyone <!channel>", "ada@quill.example", "$1.00"), *shop.BOOKS]
    project.check(shop.table(books))
    send(project)
    project.check(shop.cards(books), times=2)
    send(project)
    changed, broke = (post.json for post in receiver.posts)
    assert changed["title"] == "books: 9 added"
    assert "@\u200beveryone <\u200b!channel> | ada@quill.example" in changed["message"]
    assert (broke["title"], broke["type"]) == ("books needs a review", "failure")
    assert broke["message"].endswith("http://localhost:8470/reviews/1")


HOOK = {"name": "a", "webhook": "http://127.0.0.1:1/", "secret": SECRET}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"notify": HOOK}, "Start each with [[notify]]"),
        ({"notify": [{"name": "a"}]}, 'channel "a": it needs either `webhook` or `apprise`'),
        ({"notify": [HOOK | {"secret": []}]}, "sentinel notify secret"),
        ({"notify": [HOOK | {"secret": "hunter2"}]}, "at least 24 bytes"),
        ({"notify": [HOOK | {"webhook": "hunter2"}]}, "`webhook` is no web address"),
        ({"notify": [HOOK | {"events": ["breaks"]}]}, "Use incidents, repairs, changes"),
        ({"notify": [HOOK | {"event": "changes"}]}, "Did you mean `events`?"),
        ({"notify": [HOOK | {"url": "hunter2"}]}, "Use one of apprise"),
        ({"notify": [HOOK, HOOK]}, "an earlier channel has this `name`"),
        ({"public_url": "sentinel.example"}, "`public_url` is no web address"),
        ({"retention": {"changes": 30}}, "[retention]: `changes` is 30, which is no duration"),
        ({"retention": {"checks": "30d"}}, "`checks` must be a whole number"),
    ],
)
def test_a_bad_setting_is_named_without_its_secret(project, settings, cause):
    project.write(project.source(), **settings)
    said = project.refusal("validate")
    assert cause in said
    assert "hunter2" not in said
