"""The `sentinel` command. Each subcommand is the `command` of the module with its name."""

from importlib import import_module
from pathlib import Path
from typing import Any

import click

from sentinel.errors import SentinelError

# Listed here so that `--help`, and each command, imports only what it needs.
COMMANDS = {
    "demo": "Watch Sentinel repair a bundled site.",
    "init": "Write a starter config.",
    "add": "Find a wrapper for a URL and add it to the config.",
    "validate": "Check the config.",
    "run": "Run the daemon.",
    "worker": "Take a share of the daemon's checks (PostgreSQL).",
    "check": "Check sources now.",
    "status": "Show each source's health and the age of its data.",
    "export": "Print the published records.",
    "changes": "Print the change feed.",
    "pause": "Stop checking sources for now.",
    "resume": "Check paused sources again.",
    "delete": "Delete a source that no file declares, with its history.",
    "review": "Decide on repairs that Sentinel is unsure of.",
    "wrappers": "Show and roll back wrapper versions, and write them into the config.",
    "replay": "Run a wrapper over stored snapshots.",
    "notify": "Try the notification channels, and see what waits for them.",
    "backup": "Copy the database to a file, while it is in use.",
    "restore": "Fill a new database from a backup, or PostgreSQL from an SQLite store.",
    "prune": "Delete the history that retention does not keep.",
    "suggest": "Rank wrappers for a page.",
    "query": "Join sources and CSV files by text similarity.",
    "templates": "Group saved pages by template.",
}


class BadInput(click.ClickException):
    """A SentinelError as click shows it, with exit code 2."""

    exit_code = 2


class Commands(click.Group):
    """The group of commands. Each is imported only when it is run, so `--help` is quick."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"sentinel.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SentinelError as error:
            raise BadInput(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    default="sentinel.toml",
    envvar="SENTINEL_CONFIG",
    show_default=True,
    show_envvar=True,
    help="The config file.",
)
@click.version_option(package_name="wrapper-sentinel")
@click.pass_context
def main(ctx: click.Context, config: Path) -> None:
    """Keep web scrapers alive: verify each extraction, and repair what breaks."""
    ctx.meta["sentinel.pool_class"], ctx.obj = ctx.obj, config
