"""What `suggest` and `add` share: their options, and how they show a wrapper."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from textwrap import indent
from typing import Any, TypeVar, get_args

import click

from sentinel.cli.shared.output import print_table, say, shortened, warn
from sentinel.cli.shared.views import counted
from sentinel.config import wrapper_toml
from sentinel.errors import SentinelError
from sentinel.extract.syntax.paths import FORMAT_KEYS
from sentinel.extract.text import as_rows
from sentinel.files.examples import read_examples
from sentinel.files.text import FileReader, as_typed
from sentinel.model import FormatName, Record, Wrapper
from sentinel.service.output.wording import as_text
from sentinel.tools.find_wrapper import Suggestion, SuggestOptions

F = TypeVar("F", bound=Callable[..., None])

SAMPLE_RECORDS = 3
"""Enough to recognise a list, with several suggestions on one screen."""
LONGEST_SAMPLE = 100
"""In characters: about one line of a terminal."""

SEARCH_OPTIONS = [
    click.option(
        "--kind",
        type=click.Choice(["list", "hotlist", "records"]),
        help="Texts, texts with their links, or records of several fields.",
    ),
    click.option(
        "--method",
        type=click.Choice(["best", "fruitful", "anchorlike", "rlike", "backoff"]),
        default="best",
        show_default=True,
        help="How to rank. All but best are the recognisers of Cohen (1999).",
    ),
    click.option(
        "--example",
        "example_texts",
        metavar="TEXT",
        multiple=True,
        help="The text of one item. Repeat for more.",
    ),
    click.option(
        "--examples",
        "example_file",
        type=click.Path(path_type=Path, allow_dash=True),
        metavar="FILE",
        help="Examples: one a line, CSV with a header row, or JSON Lines.",
    ),
    click.option(
        "--format",
        type=click.Choice(get_args(FormatName)),
        help="Of the page.  [default: as its content shows]",
    ),
    click.option("--json-in", metavar="SELECTOR", help="Read the JSON in this node of the page."),
    click.option("--sheet", metavar="NAME", help="Of a workbook.  [default: the first]"),
    click.option("--encoding", metavar="NAME", help="Of the page, if it declares the wrong one."),
    click.option(
        "--ignore-robots", is_flag=True, help="Set `obey_robots = false`, if the site permits it."
    ),
]


def search_options(command: F) -> F:
    for option in reversed(SEARCH_OPTIONS):
        command = option(command)
    return command


def limit_option(default: int) -> Callable[[F], F]:
    return click.option(
        "--limit",
        type=click.IntRange(min=1),
        metavar="N",
        default=default,
        show_default=True,
        help="The most wrappers to show.",
    )


def search_from(options: Mapping[str, Any]) -> SuggestOptions:
    texts, file = options["example_texts"], options["example_file"]
    examples = as_rows({"text": as_typed(text)} for text in texts)
    if len(examples) < len(texts):
        raise SentinelError("an --example is empty. Give the text of one item on the page.")
    if file:
        from_file = read_examples(file, FileReader(warn))
        if examples and "text" not in from_file[0]:
            raise SentinelError(
                f"{file}: its examples have fields, and an --example has none. Put all in the file."
            )
        examples = as_rows([*examples, *from_file])
    if examples and options["method"] in ("fruitful", "anchorlike"):
        warn(f"--method {options['method']} does not use examples.")
    return SuggestOptions(options["method"], options["kind"], examples)


def format_from(options: Mapping[str, Any]) -> dict[str, str]:
    return {key: options[key] for key in FORMAT_KEYS if options[key]}


def nothing_found(search: SuggestOptions) -> str:
    if search.method == "rlike":
        return "Nothing on the page is like the examples. Try --method backoff."
    return "Found no wrapper. If a script draws the page's data, it is not in the HTML."


def show_suggestions(suggestions: Sequence[Suggestion]) -> None:
    for rank, each in enumerate(suggestions, 1):
        say(f"{rank}. score {each.score:.2f}, {counted(len(each.records), 'record')}", "bold")
        if each.feed:
            say(f"   from the page's feed, {each.feed}")
        show_wrapper(each.wrapper, each.records)


def show_wrapper(wrapper: Wrapper, records: Sequence[Record]) -> None:
    say(indent(wrapper_toml(wrapper), "   "), "cyan")
    names = list(wrapper.fields)
    samples = records[:SAMPLE_RECORDS]
    print_table(
        names, ([shortened(as_text(each[n]), LONGEST_SAMPLE) for n in names] for each in samples)
    )
    say()
