"""What chat services get through Apprise, and what happens when they refuse it."""

from datetime import datetime, timedelta

import pytest
from apprise.plugins.discord import NotifyDiscord
from markdown_it import MarkdownIt

from sentinel.notify.chat_text import fitted, inert
from sentinel.service.workspace import now
from sentinel.store.queries import outbox
from sentinel.store.schema import NoticeKind
from tests.support import shop
from tests.support.postgres import always_write


@pytest.fixture
def discord(receiver, monkeypatch):
    """A channel that leads through Apprise's plugin for Discord to the receiver."""
    monkeypatch.setattr(NotifyDiscord, "notify_url", receiver.url("/webhooks"))
    address = f"discord://{'1' * 18}/{'a' * 64}"
    return {"name": "chat", "apprise": address, "events": ["repairs", "changes"]}


def queue(project, channel, *reasons):
    always_write(project, notify=[channel]).declare()
    with project.stored() as (db, _):
        for each in reasons:
            outbox.add(db, NoticeKind.REPAIRED, "books", now(), wrapper_version=2, reasons=each)


def shown(receiver):
    return [post.json["content"] for post in receiver.posts if post.status == 200]


@pytest.mark.parametrize("filler", ["x", "語", "😀", "<@*"])
def test_ten_long_records_fit_and_each_is_shown(project, receiver, discord, filler):
    always_write(project, notify=[discord]).declare()
    project.check(shop.table([(f"No. {n} {filler * 200}", "Ada", "$1.00") for n in range(10)]))
    assert project.run("notify", "send").exit_code == 0
    (content,) = shown(receiver)
    assert len(content.encode("utf-16-le")) // 2 <= 2000
    assert all(f"No. {n} " in content for n in range(10))


def test_a_message_that_is_cut_keeps_its_link(project, receiver, discord):
    queue(project, discord, ("why " * 100,) * 10)
    project.run("notify", "send")
    (content,) = shown(receiver)
    assert len(content) <= 2000 and content.endswith("/sources/books")
    text = "\n".join(["why " * 100] * 10 + ["https://a.example/reviews/1"])
    short = fitted(text, lambda text: len(text) <= 100)
    assert len(short) <= 100 and short.startswith("why") and short.endswith("/reviews/1")


@pytest.mark.parametrize(
    "text",
    [
        "[x](https://a.example)",
        "![x](https://a.example/i.png)",
        "<https://a.example>",
        "<b>x</b>",
        "**x** _y_ ~~z~~ `a` __b__",
        "```x```",
    ],
)
def test_text_from_a_page_is_no_markdown(text):
    def kinds(text):
        (line,) = MarkdownIt().enable("strikethrough").parseInline(text)
        return {token.type for token in line.children}

    assert kinds(text) != {"text"} == kinds(inert(text))


@pytest.mark.parametrize(
    "active",
    ["@everyone", "@here", "<@U12>", "<!channel>", "@**all**", "<https://a.example|x>", "||x||"],
)
def test_text_from_a_page_calls_nobody_and_hides_nothing(active):
    assert active not in inert(f"{active} word{active}")


def test_plain_text_and_addresses_stay():
    text = "snake_case | ada@quill.example | 1 < 2 [a] | https://a.example/~b/_c_?d=1"
    assert inert(text) == text


def test_a_services_retry_after_is_obeyed(project, receiver, discord):
    queue(project, discord, ())
    receiver.status, receiver.reply_headers = 429, {"Retry-After": "1800.5"}
    assert "answered 429" in project.run("notify", "send").stderr
    retry_at = datetime.fromisoformat(project.lines("notify", "status")[0]["retry_at"])
    assert retry_at > now() + timedelta(minutes=20)
    assert len(receiver.posts) == 1


@pytest.mark.parametrize(("status", "attempts"), [(400, 1), (403, 3)])
def test_a_refused_message_is_named_and_kept_and_later_ones_pass(
    any_project, receiver, discord, status, attempts
):
    queue(any_project, discord, ("A banned word.",), ("All is well.",))
    receiver.status_for = lambda body: status if b"banned" in body else 200
    exits = [any_project.run("notify", "send").exit_code for _ in range(attempts)]
    assert exits == [1] * (attempts - 1) + [0]
    note, later = shown(receiver)
    assert 'refused the message "books was repaired' in note and "All is well." in later
    assert "A banned word." in any_project.run("notify", "refused").stdout
    assert "set aside: 1" in any_project.run("notify", "status").stderr


@pytest.mark.parametrize("status", [400, 404, 503])
def test_a_service_that_refuses_everything_loses_nothing(project, receiver, discord, status):
    queue(project, discord, ("First.",), ("Second.",))
    receiver.status = status
    assert [project.run("notify", "send").exit_code for _ in range(4)] == [1] * 4
    receiver.status = 200
    project.run("notify", "send")
    assert [content.splitlines()[1] for content in shown(receiver)] == ["First.", "Second."]
    assert project.lines("notify", "refused") == []
