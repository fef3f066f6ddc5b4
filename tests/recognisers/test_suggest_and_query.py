"""`suggest`, `add` and `query`, as a user runs them."""

import os
from concurrent.futures import ThreadPoolExecutor
from math import sqrt
from pathlib import Path

import pytest

from sentinel.config import load_config
from sentinel.model import Field, Wrapper
from sentinel.tools.append_source import NewSource, add_source

MEMBERS = ["Ada Quill, Lough Tech", "Ben Marsh, Fen College", "Zoë [bold]Reed, Bog Institute"]
FORMER = ["Di Moss, Heath School", "Flo Sedge, Carr House"]
EXAMPLES = ("--example", MEMBERS[0], "--example", MEMBERS[1])
BY_EXAMPLES = ("--method", "rlike", *EXAMPLES)
CONFIG = Path("sentinel.toml")
EXISTING = """# Zoë's scrapers
[[sources]]
name = "board"   # keep
url = "http://127.0.0.1/old"
item = "li"

[defaults]
host_delay = "0s"
# the end"""


def texts(line):
    return [record["text"] for record in line["records"]]


@pytest.mark.parametrize("method", ["best", "rlike", "backoff"])
def test_suggest_ranks_the_list_of_the_examples_first(sentinel, method):
    Path("examples.txt").write_text("\n".join(MEMBERS[:2]))
    lines = sentinel(
        "suggest", "board.html", "--method", method, "--examples", "examples.txt", "--json"
    ).lines
    assert texts(lines[0]) == MEMBERS
    assert [line["rank"] for line in lines] == list(range(1, len(lines) + 1))
    assert {"score", "wrapper"} <= lines[0].keys()


def test_suggest_gives_absolute_links_from_a_url_or_a_base_url(sentinel, url):
    options = ("--method", "anchorlike", "--limit", "1", "--json")
    (fetched,) = sentinel("suggest", url, *options).lines
    assert fetched["records"][0] == {"text": "Ada Quill", "url": url.replace("board.html", "ada")}
    assert sentinel("suggest", "board.html", "--base-url", url, *options).lines == [fetched]


def test_suggest_shows_page_text_as_text(sentinel):
    shown = sentinel("suggest", "board.html", *BY_EXAMPLES).stdout
    assert 'item = "html > body > ul > li"' in shown
    assert "3 records" in shown
    assert MEMBERS[2] in shown


def test_suggest_says_when_it_finds_nothing(sentinel):
    result = sentinel("suggest", "board.html", "--method", "rlike", "--example", "Oolong")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "--method backoff" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["suggest", "absent.html"], "absent.html: cannot be read"),
        (["suggest", "board.html", "--method", "rlike"], "needs examples"),
        (["suggest", "board.html", "--method", "fruitful", "--kind", "records"], "only lists"),
        (["suggest", "board.html", "--example", " "], "is empty"),
        (["suggest", "board.html", "--encoding", "klingon"], "no known encoding"),
        (["add", "board.html", "--pick", "1"], "no web address"),
        (["query", "q(X) :- a(X)."], "--relation a=FILE.csv"),
        (["query", "q(X) :- elt(X, _, _, _)."], "--page"),
        (["query", "q(X) :- a(X).", "--relation", "a.csv"], "NAME=FILE.csv"),
        (["query", "@absent.whirl"], "absent.whirl: cannot be read"),
        (["query", "@board.html"], "board.html: line 1, column 1"),
    ],
)
def test_bad_usage_names_the_cause(sentinel, arguments, words):
    result = sentinel(*arguments)
    assert result.exit_code == 2
    assert words in result.stderr


def test_an_added_source_is_checked_and_joins_a_csv_file(sentinel, url):
    assert sentinel("add", url, *EXAMPLES, "--pick", "1").exit_code == 0
    Path("staff.csv").write_text("name;room\nQuill, Ada;1\nGil Rush;2\n")
    query = ("query", "q(X, R) :- board(X), s(Y, R), X ~ Y.", "--relation", "s=staff.csv", "--json")
    assert "no records yet" in sentinel(*query).stderr
    assert sentinel("check").exit_code == 0
    # Two of the member's four words, and both of the name's, all equally rare.
    assert sentinel(*query).lines == [
        {"score": pytest.approx(2 / (sqrt(4) * sqrt(2))), "values": [MEMBERS[0], "1"]}
    ]
    assert 'Did you mean "board"?' in sentinel("query", "?- bord(X)").stderr


def test_arguments_survive_an_ascii_locale(sentinel):
    escaped = "Zoë".encode().decode("ascii", "surrogateescape")
    assert sentinel("query", f'q("{escaped}").', "--json").lines[0]["values"] == ["Zoë"]


def test_query_says_when_r_cuts_the_answers(sentinel):
    query = ("query", '?- elt(tag: "li", text: T)', "--page", "board.html", "--json", "-r")
    cut, whole = sentinel(*query, "2"), sentinel(*query, "3")
    assert [line["values"] for line in cut.lines] == [[member] for member in MEMBERS[:2]]
    assert "more answers" in cut.stderr
    assert (len(whole.lines), whole.stderr) == (3, "")


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_add_keeps_the_files_bytes_and_style(sentinel, url, codec, ending):
    before = EXISTING.replace("\n", ending).encode(codec)
    CONFIG.write_bytes(before)
    assert sentinel("add", url, *BY_EXAMPLES, "--pick", "1", "--every", "15m").exit_code == 0
    after = CONFIG.read_bytes()
    assert after.startswith(before)
    assert {"\r", "\n"}.isdisjoint(after.decode(codec).replace(ending, ""))
    sources = load_config(CONFIG).sources
    assert list(sources) == ["board", "board-2"]
    assert sources["board-2"].every.total_seconds() == 900


def test_add_writes_through_a_link_and_keeps_the_mode(sentinel, url):
    real = Path("real.toml")
    real.write_text(EXISTING, "utf-8")
    real.chmod(0o640)
    CONFIG.symlink_to(real)
    sentinel("add", url, *BY_EXAMPLES, "--pick", "1", "--name", "new")
    assert CONFIG.is_symlink()
    assert "new" in load_config(real).sources
    assert real.stat().st_mode & 0o777 == 0o640


def test_add_asks_and_joins_several_picks(sentinel, url):
    listed = sentinel("suggest", url, "--method", "fruitful", "--json").lines
    ranks = [str(line["rank"]) for line in listed if texts(line) in (MEMBERS, FORMER)]
    asked = sentinel("add", url, "--method", "fruitful", "--limit", "10", input=", ".join(ranks))
    assert "It gives 5 records" in asked.stdout
    assert load_config(CONFIG).sources["board"].wrapper.item == (
        "html > body > ul > li, html > body > div > p"
    )


@pytest.mark.parametrize(
    ("config", "arguments", "words"),
    [
        (EXISTING, [], "--pick N"),
        (EXISTING, ["--pick", "99"], "no wrapper 99"),
        (EXISTING, ["--pick", "0"], "no wrapper 0"),
        (EXISTING, ["--pick", "first"], "no choice"),
        (EXISTING, ["--pick", "1", "--name", "board"], "already has a source"),
        (EXISTING, ["--pick", "1", "--name", "a b"], "`name`"),
        (EXISTING, ["--pick", "1", "--every", "soon"], "`every`"),
        ('[defaults]\nkey = "docket"', ["--pick", "1"], "`key`"),
        ("[[sources]\n", ["--pick", "1"], "not valid TOML"),
        ("sources = []\n", ["--pick", "1"], "[[sources]] table"),
    ],
)
def test_a_refused_add_changes_nothing(sentinel, url, config, arguments, words):
    CONFIG.write_text(config, "utf-8")
    result = sentinel("add", url, *BY_EXAMPLES, *arguments)
    assert (result.exit_code, CONFIG.read_text("utf-8")) == (2, config)
    assert words in result.stderr


def test_a_page_that_is_not_there_creates_no_config(sentinel, url):
    result = sentinel("add", f"{url}.gone", "--pick", "1")
    assert (result.exit_code, CONFIG.exists()) == (2, False)
    assert "404" in result.stderr


def test_a_full_disk_leaves_the_config_and_no_draft(sentinel, url, monkeypatch):
    def no_space(_):
        raise OSError(28, "No space left on device")

    CONFIG.write_text(EXISTING, "utf-8")
    monkeypatch.setattr(os, "fsync", no_space)
    assert "No space left" in sentinel("add", url, *BY_EXAMPLES, "--pick", "1").stderr
    assert CONFIG.read_text("utf-8") == EXISTING
    assert sorted(path.name for path in Path().iterdir()) == ["board.html", "sentinel.toml"]


def test_adds_at_the_same_time_all_land(tmp_path):
    path, wrapper = tmp_path / "new" / "sentinel.toml", Wrapper("li", {"text": Field()})
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(lambda _: add_source(path, NewSource("http://a.example/"), wrapper), range(8))
        )
    assert len(load_config(path).sources) == 8


def test_robots_txt_holds_until_the_user_sets_it_aside(sentinel, url):
    Path("robots.txt").write_text("User-agent: *\nDisallow: /\n")
    assert "robots.txt" in sentinel("suggest", url, *EXAMPLES).stderr
    assert sentinel("suggest", url, *EXAMPLES, "--ignore-robots", "--json").lines
    assert sentinel("add", url, *EXAMPLES, "--ignore-robots", "--pick", "1").exit_code == 0
    assert "obey_robots = false" in CONFIG.read_text("utf-8")
