"""A config file that is emptied or cut short, and then restored."""

from datetime import timedelta
from pathlib import Path

import pytest
import tomlkit

from tests.support import shop
from tests.support.postgres import always_write
from tests.support.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


def pushed(receiver):
    return [item for each in receiver.accepted() for item in each["data"]["items"]]


@pytest.mark.parametrize("left", ["", "# sources\n", 'listen = "127.0.0.1:0"\n'])
def test_a_file_that_suddenly_declares_nothing_is_refused_until_it_says_so(project, left):
    project.write(project.source(), project.source("more"))
    project.check(shop.table())
    whole, before = project.config.read_text(), project.status()
    project.config.write_text(left)
    refusal = project.refusal("status")
    assert '"books", "more"' in refusal and "`sources = []`" in refusal
    project.config.write_text(whole)
    assert project.status() == before

    project.config.write_text(f"sources = []\n{left}")
    assert 'no longer declares "books", "more"' in project.run("status").stderr.replace("\\", "")
    assert project.status()["paused"]


def test_the_last_source_can_be_taken_out_of_a_file_that_keeps_its_settings(project):
    project.declare()
    project.status()
    project.config.write_text("")
    assert "`sources = []`" in project.refusal("status")
    project.config.write_text('listen = "127.0.0.1:0"\n')
    assert project.status()["paused"]


def test_an_emptied_file_that_had_only_channels_is_refused(project, receiver):
    project.write(notify=[receiver.channel()])
    project.run("status")
    project.config.write_text("")
    assert "its channels" in project.refusal("status")


def test_a_channel_that_comes_back_gets_all_that_it_missed(any_project, receiver):
    project, channels = any_project, [receiver.channel(events="changes")]
    always_write(project, retention={"changes": "0s"}).write(project.source(), notify=channels)
    receiver.status = 500
    project.check(shop.table())
    project.run("notify", "send")
    project.declare()
    project.check(shop.table(shop.MORE_BOOKS))
    project.run("prune")

    receiver.status = 200
    project.write(project.source(), notify=channels)
    assert project.run("notify", "send").exit_code == 0
    assert [int(item["cursor"]) for item in pushed(receiver)] == list(
        range(1, len(pushed(receiver)) + 1)
    )
    assert pushed(receiver)[-1] == project.lines("changes")[-1]


def test_a_removed_channel_holds_the_feed_only_for_the_stated_time(project, receiver, time_machine):
    project.write(project.source(), notify=[receiver.channel(events="changes")])
    project.check(shop.table())
    project.write(project.source(), retention={"changes": "0s"})
    assert project.lines("prune")[0]["changes"] == 0
    time_machine.move_to(timedelta(days=29))
    assert project.lines("prune")[0]["changes"] == 0
    time_machine.shift(timedelta(days=2))
    assert "nothing waits for it any more" in project.run("prune").stderr
    assert project.lines("changes") == []


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_text("")])
def test_an_include_that_suddenly_gives_nothing_is_refused_until_it_says_so(project, damage):
    (file := project.folder / "sources/more.toml").parent.mkdir()
    project.write(project.source(), include=["sources/*.toml"])
    project.status()
    file.write_text(tomlkit.dumps({"sources": [project.source("more")]}))
    assert not project.status("more")["paused"]
    damage(file)
    assert 'no longer declares "more", and includes' in project.refusal("status")
    file.write_text("sources = []")
    assert project.status("more")["paused"]
