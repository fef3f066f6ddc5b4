import shlex
import signal
from contextlib import suppress

import click

from sentinel.cli.shared.output import say
from sentinel.cli.shared.views import outcome_cell, print_records
from sentinel.config import wrapper_toml
from sentinel.demo.stage import Stage, open_stage
from sentinel.demo.story import Act, Scene, tell
from sentinel.errors import SentinelError


@click.command()
@click.option("--exit", "then_exit", is_flag=True, help="End once the story is told.")
def command(then_exit: bool) -> None:
    """Run the real daemon against a bundled site that goes down and gets redesigned."""
    # So that the daemon is stopped and the folder removed, as on Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with open_stage() as stage:
            say(f"The daemon is watching the pages of {stage.site.address}, every second.")
            for step in tell(stage):
                if isinstance(step, Act):
                    say(f"\n{step.title}", "bold")
                else:
                    _print_scene(step)
            if not then_exit:
                _print_invitation(stage)
                with suppress(KeyboardInterrupt):
                    stage.wait()
    except SentinelError as error:
        raise click.ClickException(str(error)) from error


def _print_scene(scene: Scene) -> None:
    status = scene.status
    say(f"{status.source}: {status.outcome}", str(outcome_cell(status.outcome).style))
    for reason in status.reasons:
        say(f"- {reason}")
    say(scene.moral)
    if scene.wrapper:
        say(wrapper_toml(scene.wrapper), "cyan")
    print_records(scene.records, most=3)


def _print_invitation(stage: Stage) -> None:
    say(f"\nThe daemon is still running. Decide at {stage.address}/reviews/next", "bold")
    say("Or, in another terminal:")
    say(f"  export SENTINEL_CONFIG={shlex.quote(str(stage.workspace.config.path))}")
    for arguments in ("status", "review show 1", "review approve 1 --incident", "changes"):
        say(f"  {stage.command} {arguments}")
    say(f"Change feed: {stage.address}/api/v1/changes")
    say(f"Metrics: {stage.address}/metrics")
    say(f"Log: {stage.log}")
    say("Ctrl-C stops it and removes the folder.")
