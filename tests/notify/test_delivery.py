"""How messages get there: retries, secrets, and several processes."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from sqlalchemy import update
from standardwebhooks import WebhookVerificationError

from sentinel.service.output.outbox_delivery import deliver_due, pause_after
from sentinel.service.workspace import now, open_workspace
from sentinel.store.queries import outbox
from sentinel.store.schema import SUBSCRIPTIONS, NoticeKind
from tests.support import shop
from tests.support.postgres import always_write, free_port
from tests.support.project import eventually
from tests.support.receiver import SECRET, Receiver


def queue_repairs(project, count):
    with project.stored() as (db, _):
        for version in range(count):
            outbox.add(db, NoticeKind.REPAIRED, "books", now(), wrapper_version=version)


def listen(project, *channels, **top_level):
    notify = [{"events": "repairs", **channel} for channel in channels]
    always_write(project, notify=notify, **top_level).declare()
    project.status()


def versions(receiver, name="hook"):
    return [payload["data"]["wrapper_version"] for payload in receiver.accepted(name)]


def one_round(project):
    with open_workspace(project.config) as workspace:
        return asyncio.run(deliver_due(workspace))


def test_a_refused_message_comes_again_unchanged_and_holds_back_later_ones(any_project, receiver):
    listen(any_project, receiver.channel(), retention={"history": "0s"})
    queue_repairs(any_project, 3)
    receiver.status, receiver.reply_headers = 503, {"Retry-After": "1800"}
    assert one_round(any_project) == ['channel "hook": The receiver answered 503.']
    (status,) = any_project.lines("notify", "status")
    assert (status["failures"], bool(status["waiting_since"])) == (1, True)
    assert datetime.fromisoformat(status["retry_at"]) > now() + timedelta(minutes=20)

    receiver.status = 200
    one_round(any_project)
    assert len(receiver.posts) == 1
    any_project.run("prune")
    assert any_project.run("notify", "send").exit_code == 0
    assert versions(receiver) == [0, 1, 2]
    refused, again, *_ = receiver.posts
    assert (refused.body, refused.headers["webhook-id"]) == (
        again.body,
        again.headers["webhook-id"],
    )
    assert len({post.headers["webhook-id"] for post in receiver.posts}) == 3
    assert "nothing" in any_project.run("notify", "status").stdout


def test_pauses_double_up_to_a_limit():
    assert [pause_after(n).total_seconds() for n in (1, 2, 3, 10, 10**6)] == [2, 4, 8, 600, 600]
    assert pause_after(1, float("inf")) == timedelta(hours=1)


def test_retention_keeps_the_changes_that_a_channel_still_needs(project, receiver, monkeypatch):
    monkeypatch.setattr("sentinel.service.output.outbox_messages.EVENTS_FOR_A_PROGRAM", 2)
    listen(project, receiver.channel(events="changes"), retention={"changes": "0s"})
    receiver.status = 500
    project.check(shop.table())
    project.run("notify", "send")
    assert project.lines("prune")[0]["changes"] == 2
    receiver.status = 200
    project.run("notify", "send")
    pushed = [item["record"] for each in receiver.accepted() for item in each["data"]["items"]]
    assert pushed == shop.records()


def test_a_message_that_is_always_refused_can_be_skipped(project, receiver):
    listen(project, receiver.channel())
    queue_repairs(project, 2)
    assert "none was skipped" in project.refusal("notify", "skip", "hook")
    receiver.status = 400
    assert project.run("notify", "send").exit_code == 1
    receiver.status = 200
    project.run("notify", "skip", "hook")
    project.run("notify", "send")
    assert versions(receiver) == [1]
    (kept,) = project.lines("notify", "refused")
    assert (kept["message"]["data"]["wrapper_version"], kept["error"]) == (
        0,
        "The receiver answered 400.",
    )


def test_several_senders_deliver_each_message_once_and_in_order(any_project, receiver):
    listen(any_project, receiver.channel())
    queue_repairs(any_project, 40)
    with ThreadPoolExecutor(4) as threads:
        assert not any(threads.map(one_round, [any_project] * 4))
    assert versions(receiver) == list(range(40))


def test_a_sender_that_wakes_after_its_lease_undoes_nothing(any_project, receiver):
    listen(any_project, receiver.channel())
    queue_repairs(any_project, 2)
    receiver.status = 500
    receiver.answering.clear()
    with ThreadPoolExecutor(2) as threads:
        late = threads.submit(one_round, any_project)
        eventually(lambda: receiver.posts)
        with any_project.stored() as (db, _):
            db.execute(update(SUBSCRIPTIONS).values(busy_until=now()))
        receiver.status = 200
        heir = threads.submit(one_round, any_project)
        eventually(lambda: len(receiver.posts) == 2)
        receiver.answering.set()
        assert late.result() == heir.result() == []
    assert versions(receiver) == [0, 1]
    assert receiver.posts[0].headers["webhook-id"] == receiver.posts[1].headers["webhook-id"]


def test_the_daemon_retries_and_a_receiver_that_hangs_delays_no_other(project, site, receiver):
    site.serve("/books", shop.table())
    with Receiver() as hanging:
        hanging.answering.clear()
        receiver.status = 500
        channels = [hanging.channel("dead"), receiver.channel()]
        always_write(project, notify=channels).declare(every="1s", min_confidence=1.0)
        with project.daemon() as daemon:
            eventually(lambda: daemon.events("check.finished"))
            site.serve("/books", shop.cards())
            eventually(lambda: daemon.events("notify.failed", channel="hook"))
            receiver.status = 200
            site.serve("/books", shop.table())
            eventually(lambda: len(receiver.accepted()) == 2)
            assert daemon.metrics()['sentinel_notifications_waiting_seconds{channel="dead"}'] > 0
            assert daemon.stop() == 0
        assert receiver.types() == ["incident.opened", "incident.resolved"]
        hanging.answering.set()
        assert project.run("notify", "send").exit_code == 0
        assert hanging.types("dead")[-2:] == receiver.types()


def test_both_secrets_sign_while_one_replaces_the_other(project, receiver, monkeypatch):
    new, wrong = (project.run("notify", "secret").stdout.strip() for _ in range(2))
    listen(project, receiver.channel(secret=[SECRET, "${HOOK_SECRET}"]))
    assert "HOOK_SECRET is not set" in project.run("notify", "test").stdout
    assert "HOOK_SECRET is not set" in project.refusal("run")
    monkeypatch.setenv("HOOK_SECRET", new)
    assert project.run("notify", "test").stdout == "hook: delivered.\n"
    assert receiver.accepted() == receiver.accepted(secret=new) != []
    with pytest.raises(WebhookVerificationError):
        receiver.accepted(secret=wrong)


@pytest.mark.parametrize(
    ("way", "address", "status", "cause"),
    [
        ("webhook", "http://127.0.0.1:{closed}/t0ken", 200, "Connection refused"),
        ("webhook", "https://127.0.0.1:{port}/t0ken", 200, "TLS failed"),
        ("webhook", "http://127.0.0.1:{port}/t0ken", 302, "Redirects are not followed"),
        ("apprise", "json://u:t0ken@127.0.0.1:{port}/t0ken", 500, "500"),
        ("apprise", "nonesuch://t0ken", 200, "no address that Apprise knows"),
    ],
)
def test_a_failure_names_its_cause_and_never_the_address(
    project, receiver, way, address, status, cause
):
    receiver.status, receiver.reply_headers = status, {"Location": receiver.url("/other")}
    channel = {"name": "a", way: address.format(port=receiver.server_port, closed=free_port())}
    listen(project, channel | ({"secret": SECRET} if way == "webhook" else {}))
    result = project.run("notify", "test")
    assert result.exit_code == 1
    assert cause in result.stdout
    assert "t0ken" not in result.output


def test_a_receiver_that_never_answers_is_given_up_on(project, receiver, monkeypatch):
    monkeypatch.setattr("sentinel.notify.sender.SEND_SECONDS", 0.2)
    listen(project, receiver.channel())
    receiver.answering.clear()
    assert "did not answer within 0.2 s" in project.run("notify", "test").stdout


def test_a_receiver_that_takes_seven_seconds_gets_each_message_once(project, receiver):
    chat = {"name": "chat", "apprise": f"json://127.0.0.1:{receiver.server_port}/chat"}
    listen(project, receiver.channel(), chat)
    queue_repairs(project, 1)
    receiver.delay = 7
    assert one_round(project) == []
    assert sorted(post.path for post in receiver.posts) == ["/chat", "/hook"]
