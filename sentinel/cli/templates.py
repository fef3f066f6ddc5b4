"""`sentinel templates`: group saved pages by template."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial
from pathlib import Path

import click
from rich.filesize import decimal as size

from sentinel.cli.shared.output import (
    json_option,
    print_json,
    print_table,
    progress_bar,
    say,
    shortened,
    warn,
)
from sentinel.cli.shared.views import WIDEST_VALUE
from sentinel.cli.shared.workers import pool_class
from sentinel.errors import SentinelError
from sentinel.service.output.wording import counted
from sentinel.telemetry import configure_logging
from sentinel.template.grouping import Thresholds
from sentinel.tools.page_folder import OutputFolder, PageFolder
from sentinel.tools.strip_templates import PageGroup, Saving, TemplateFinder

PAPER = Thresholds()
UNTRUSTED_ROWS = 10
"""Small groups can number thousands, and would bury the trusted ones."""


@click.command("templates", context_settings={"show_default": True})
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--path",
    type=click.IntRange(min=0),
    metavar="N",
    default=PAPER.path,
    help="Try the groups that share more than N root-to-leaf paths with a page.",
)
@click.option(
    "--tree",
    type=click.IntRange(min=0),
    metavar="N",
    default=PAPER.tree,
    help="Join a group if the common template has more than N nodes.",
)
@click.option(
    "--min-pages",
    type=click.IntRange(min=1),
    metavar="N",
    default=PAPER.min_pages,
    help="Trust a template that N different pages share.",
)
@click.option(
    "--strip",
    metavar="OUT",
    type=click.Path(path_type=Path, readable=False),
    help="Write the pages without their trusted templates to this new or empty folder.",
)
@json_option
def command(
    directory: Path, path: int, tree: int, min_pages: int, strip: Path | None, as_json: bool
) -> None:
    """Group the saved pages in DIR by template. DIR is only read, and no config is needed.

    Top folders named like hosts (DIR/example.com/...) are grouped apart.
    """
    configure_logging()
    folder = PageFolder(directory)
    names = folder.find(_report_skip)
    if not names:
        raise SentinelError(f"{directory} holds no HTML pages, in any of its folders.")
    output = OutputFolder(strip, apart_from=folder) if strip else None

    groups, savings = asyncio.run(_run(folder, names, Thresholds(path, tree, min_pages), output))
    if not groups:
        raise SentinelError(f"None of the pages in {directory} could be read.")

    if as_json:
        for index, group in enumerate(groups):
            print_json(_json_line(group, savings[index] if savings else None))
    else:
        _print_groups(groups, min_pages)
    if output:
        (warn if as_json else say)(_describe_saving(sum(savings, Saving()), output))


async def _run(
    folder: PageFolder, names: Sequence[str], thresholds: Thresholds, output: OutputFolder | None
) -> tuple[list[PageGroup], list[Saving]]:
    async with aclosing(pool_class()()) as pool:
        finder = TemplateFinder(folder, pool, on_skip=_report_skip, on_copy=_report_copy)
        with progress_bar() as progress:
            groups = await finder.group(progress.track(names, description="Grouping"), thresholds)
            if output is None:
                return groups, []
            task = progress.add_task("Writing", total=sum(len(group.pages) for group in groups))
            advance = partial(progress.advance, task)
            return groups, [await finder.strip(group, output, advance) for group in groups]


def _report_skip(name: str, cause: str) -> None:
    warn(f"Skipped {click.format_filename(name)}: {cause.rstrip('.')}.")


def _report_copy(name: str, cause: str) -> None:
    warn(f"Copied {click.format_filename(name)} whole: {cause.rstrip('.')}.")


def _json_line(group: PageGroup, saving: Saving | None) -> dict[str, object]:
    line: dict[str, object] = {
        "pages": group.pages,
        "template_nodes": len(group.template.nodes),
        "template_texts": group.texts,
        "trusted": group.trusted,
        "host": group.host,
    }
    if saving:
        line["bytes_before"] = saving.bytes_before
        line["bytes_after"] = saving.bytes_after
        line["words_removed"] = saving.words_removed
    return line


def _print_groups(groups: Sequence[PageGroup], min_pages: int) -> None:
    trusted = [group for group in groups if group.trusted]
    others = [group for group in groups if not group.trusted]
    print_table(
        ("Pages", "Template nodes", "First page", "Template text"),
        (
            (
                len(group.pages),
                len(group.template.nodes),
                click.format_filename(group.pages[0]),
                _sample_text(group),
            )
            for group in trusted + others[:UNTRUSTED_ROWS]
        ),
    )
    if hidden := others[UNTRUSTED_ROWS:]:
        say(f"... and {counted(len(hidden), 'more untrusted group')}; --json lists all.")
    total = sum(len(group.pages) for group in groups)
    covered = sum(len(group.pages) for group in trusted)
    hosts = {group.host for group in groups} - {None}
    say(
        f"\n{counted(total, 'page')} in {counted(len(groups), 'group')}"
        + (f", with {counted(len(hosts), 'host')} kept apart. " if hosts else ". ")
        + f"Trusted: {counted(len(trusted), 'group')} with {covered / total:.1%} of the pages."
    )
    if not trusted:
        say(
            f"No template is on {max(2, min_pages)} different pages. "
            "For few or plain pages, lower --min-pages, or --path and --tree."
        )


def _sample_text(group: PageGroup) -> str:
    if group.trusted:
        worded = (text for text in group.texts if any(map(str.isalnum, text)))
        return shortened(" | ".join(dict.fromkeys(worded)), WIDEST_VALUE)
    if group.different_pages < len(group.pages):
        return f"(not trusted: {group.different_pages} without copies)"
    return "(not trusted)"


def _describe_saving(saving: Saving, output: OutputFolder) -> str:
    change = 1 - saving.bytes_after / saving.bytes_before if saving.pages else 0
    return (
        f"Wrote {counted(saving.pages, 'page')} to {click.format_filename(output.root)}: "
        f"{size(saving.bytes_before)} became {size(saving.bytes_after)} "
        f"({abs(change):.1%} {'saved' if change >= 0 else 'more'}), "
        f"with {counted(saving.words_removed, 'word')} of template removed."
    )
