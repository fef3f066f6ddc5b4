import asyncio
import base64
import logging
import secrets
from pathlib import Path

import click

from sentinel.cli.shared.output import json_option, print_json, print_table, say, warn
from sentinel.config import load_config
from sentinel.config.durations import roughly
from sentinel.notify import Undelivered
from sentinel.service.output.outbox_delivery import backlogs, channels_named, deliver_due, send_test
from sentinel.service.output.serialize import timestamp
from sentinel.service.workspace import Refusal, now, open_workspace
from sentinel.store.columns import to_json
from sentinel.store.queries import outbox
from sentinel.telemetry import configure_logging


@click.group()
def command() -> None:
    """Try the notification channels, and see what waits for them."""
    configure_logging(logging.ERROR)


@command.command()
def secret() -> None:
    """Print a new secret for signing webhooks."""
    click.echo(f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}")


@command.command()
@click.argument("names", metavar="[CHANNEL]...", nargs=-1)
@click.pass_obj
def test(path: Path, names: tuple[str, ...]) -> None:
    """Send a test message to these channels, or to all. Exits with 1 if one fails."""
    config, failed = load_config(path), False
    for channel in channels_named(config, names):
        try:
            asyncio.run(send_test(config, channel))
            say(f"{channel.name}: delivered.")
        except Undelivered as error:
            say(f"{channel.name}: {error}", "red")
            failed = True
    raise SystemExit(int(failed))


@command.command()
@json_option
@click.pass_obj
def status(path: Path, as_json: bool) -> None:
    """Show what waits for each channel, and why. Exits with 1 if one is failing."""
    with open_workspace(path) as workspace, workspace.store.read() as db:
        channels_named(workspace.config, ())
        found, set_aside = backlogs(db), len(outbox.refused(db))
    if set_aside:
        warn(f"Messages that were set aside: {set_aside:,}. `sentinel notify refused` shows them.")
    if as_json:
        for each in found:
            since, retry = timestamp(each.waiting_since), timestamp(each.retry_at)
            print_json(vars(each) | {"waiting_since": since, "retry_at": retry})
    else:
        rows = [
            [
                each.channel,
                f"for {roughly(now() - each.waiting_since)}" if each.waiting_since else "nothing",
                each.failures or "",
                f"in {roughly(each.retry_at - now())}" if each.retry_at else "",
                each.error,
            ]
            for each in found
        ]
        print_table(["channel", "waiting", "failures", "next attempt", ""], rows)
    raise SystemExit(int(any(each.error for each in found)))


@command.command()
@click.pass_obj
def send(path: Path) -> None:
    """Deliver what waits now, without sitting out a pause. Exits with 1 if a channel fails."""
    with open_workspace(path) as workspace:
        channels_named(workspace.config, ())
        with workspace.store.write() as db:
            outbox.end_pauses(db)
        problems = asyncio.run(deliver_due(workspace))
    for problem in problems:
        warn(problem)
    raise SystemExit(int(bool(problems)))


@command.command()
@click.argument("name", metavar="CHANNEL")
@click.pass_obj
def skip(path: Path, name: str) -> None:
    """Set aside the message that a channel keeps refusing, so that later ones can pass."""
    with open_workspace(path) as workspace, workspace.store.write() as db:
        channels_named(workspace.config, [name])
        if not (dropped := outbox.set_aside_failed(db, name, now())):
            raise Refusal(f'channel "{name}" has refused no message, so none was skipped.')
    say(f"Skipped {'one message' if dropped == 1 else f'{dropped} messages'}.")


@command.command()
@json_option
@click.pass_obj
def refused(path: Path, as_json: bool) -> None:
    """Print the messages that were set aside, oldest first."""
    with open_workspace(path) as workspace, workspace.store.read() as db:
        found = outbox.refused(db)
    if not found:
        warn("No message was set aside.")
    for each in found:
        time, message = timestamp(each.refused_at), each.message
        if as_json:
            print_json(each.model_dump(exclude={"id"}) | {"refused_at": time})
        else:
            say(f"{time} {each.channel}: {each.error}", "red")
            words = (
                f"{message['title']}\n{message['text']}"
                if message["text"]
                else to_json(message["data"])
            )
            say(f"{words}\n")
