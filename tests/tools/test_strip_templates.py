import errno
import gzip
import json
import os
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner

from sentinel.cli.main import main
from sentinel.extract.document import Document
from sentinel.model import Page
from sentinel.tools import page_folder
from sentinel.workers.pool import Limits, WorkerPool
from tests.support.inline import InlinePool
from tests.template import sites


def save(folder, site, count):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        (folder / f"{site}{number}.html").write_bytes(sites.page(site, number).body)


@pytest.fixture
def pages(tmp_path):
    save(tmp_path / "pages", "Oak", 10)
    save(tmp_path / "pages" / "more", "Elm", 2)
    return tmp_path / "pages"


def run(*arguments, pool_class=InlinePool):
    return CliRunner().invoke(main, ["templates", *map(str, arguments)], obj=pool_class)


def groups(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def text(body):
    return Document(Page(body)).tree.text


def test_each_group_is_a_line_and_the_largest_comes_first(pages):
    oak, elm = groups(pages)
    assert oak == {
        "pages": [f"Oak{number}.html" for number in range(10)],
        "template_nodes": 37,
        "template_texts": sites.frame_texts("Oak"),
        "trusted": True,
        "host": None,
    }
    assert (elm["pages"], elm["trusted"]) == (["more/Elm0.html", "more/Elm1.html"], False)


def test_the_table_ends_in_a_summary(pages):
    assert "12 pages in 2 groups. Trusted: 1 group with 83.3% of the pages." in run(pages).stdout


def test_the_thresholds_are_flags(pages):
    assert [group["trusted"] for group in groups(pages, "--min-pages", 2)] == [True, True]
    assert [group["template_nodes"] for group in groups(pages, "--tree", 37)] == [0] * 12
    assert len(groups(pages, "--path", 12)) == 12
    assert "lower --min-pages" in run(pages, "--min-pages", 11).stdout
    assert run(pages, "--tree", -1).exit_code == 2


def test_hosts_are_grouped_apart(tmp_path):
    for folder in ("a.example", "127.0.0.1:8000", "v3.11", "saved.html"):
        save(tmp_path / folder, "Oak", 2)
    found = {group["host"]: len(group["pages"]) for group in groups(tmp_path)}
    assert found == {"a.example": 2, "127.0.0.1": 2, None: 4}


def test_pages_are_found_by_name_or_by_their_start(tmp_path):
    html = sites.html("Oak", "A story")
    (tmp_path / "A.HTM").write_bytes(html.encode("utf-16"))
    (tmp_path / "b.html.gz").write_bytes(gzip.compress(html.encode()))
    (tmp_path / "item?id=3").write_text(f"\n<!-- saved -->{html}")
    (tmp_path / "notes.txt").write_text("Use <html> here")
    assert [group["pages"] for group in groups(tmp_path)] == [["A.HTM", "b.html.gz", "item?id=3"]]


def test_unreadable_files_are_named_and_skipped(pages, monkeypatch):
    monkeypatch.setattr(page_folder, "MAX_PAGE_BYTES", 1 << 20)
    (pages / "empty.html").touch()
    (pages / "image.html").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0")
    (pages / "cut.html.gz").write_bytes(gzip.compress(b"<p>text</p>" * 50)[:-9])
    (pages / "huge.html.gz").write_bytes(gzip.compress(b"a" * (2 << 20)))
    (pages / "gone.html").symlink_to("nowhere")
    (pages / "loop").symlink_to(pages)
    os.mkfifo(pages / "pipe.html")
    result = run(pages)
    assert (result.exit_code, "12 pages in 2 groups" in result.stdout) == (0, True)
    assert sorted(result.stderr.splitlines()) == [
        "Skipped cut.html.gz: damaged gzip data.",
        "Skipped empty.html: empty.",
        "Skipped gone.html: no such file or directory.",
        "Skipped huge.html.gz: larger than 1 MiB.",
        "Skipped image.html: binary data, or UTF-16 without a byte order mark.",
        "Skipped loop: links to folders are not followed.",
        "Skipped pipe.html: not a regular file.",
    ]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing", "No such file"),
        ("bad/a.html", "is a file"),
        ("none", "holds no HTML pages"),
        ("bad", "None of the pages"),
    ],
)
def test_a_folder_without_pages_is_an_error(tmp_path, name, cause):
    (tmp_path / "none").mkdir()
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad" / "a.html").touch()
    result = run(tmp_path / name)
    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_a_page_that_is_too_much_for_the_parser_is_skipped(pages, tmp_path):
    small_pool = partial(WorkerPool, 1, Limits(megabytes=200))
    unclosed = "".join(f"<b id={number}>" for number in range(1500))
    (pages / "Oak4-bad.html").write_text(f"<p>{unclosed}{'<p>x' * 3000}")
    result = run(pages, "--strip", tmp_path / "out", pool_class=small_pool)
    assert result.stderr == "Skipped Oak4-bad.html: Reading the page takes over 200 MB of memory.\n"
    assert "Wrote 12 pages" in result.stdout
    assert text(files(tmp_path / "out")["Oak5.html"]) == "Story 5 of Oak Story 5 of Oak"


def test_many_pages_keep_their_order(tmp_path):
    save(tmp_path, "Oak", 40)
    assert [group["pages"] for group in groups(tmp_path)] == [sorted(files(tmp_path))]


def test_text_from_pages_is_neither_markup_nor_escape_codes(tmp_path):
    save(tmp_path, "[red]\x1b", 10)
    output = run(tmp_path).stdout
    assert "[red]" in output
    assert "\x1b" not in output


def test_strip_removes_trusted_templates_only(pages, tmp_path):
    before = files(pages)
    oak, elm = groups(pages, "--strip", tmp_path / "new" / "out")
    after = files(tmp_path / "new" / "out")
    assert files(pages) == before
    assert after.keys() == before.keys()
    assert text(after["Oak3.html"]) == "Story 3 of Oak Story 3 of Oak"
    assert after["more/Elm0.html"] == before["more/Elm0.html"]
    assert oak["bytes_before"] == sum(len(before[name]) for name in oak["pages"])
    assert oak["bytes_after"] == sum(len(after[name]) for name in oak["pages"])
    assert (oak["words_removed"], elm["words_removed"]) == (260, 0)


def test_strip_reports_the_saving(pages, tmp_path):
    output = run(pages, "--strip", tmp_path / "out").stdout
    before, after = (sum(map(len, files(f).values())) for f in (pages, tmp_path / "out"))
    assert f"({1 - after / before:.1%} saved), with 260 words of template removed" in output


def test_strip_keeps_a_compressed_page_compressed(pages, tmp_path):
    (pages / "z.html.gz").write_bytes(gzip.compress(sites.html("Oak", "Zip").encode()))
    groups(pages, "--strip", tmp_path / "out")
    assert text(gzip.decompress(files(tmp_path / "out")["z.html.gz"])) == "Zip Zip"


def test_strip_copies_a_page_that_it_cannot_decode(pages, tmp_path):
    body = ("<meta charset=utf-8>" + sites.html("Oak", "今日のニュースです")).encode("shift_jis")
    (pages / "mislabelled.html").write_bytes(body)
    result = run(pages, "--strip", tmp_path / "out")
    assert "Copied mislabelled.html whole" in result.stderr
    assert files(tmp_path / "out")["mislabelled.html"] == body


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("pages", "the folder of pages"),
        ("pages/new", "the folder of pages"),
        ("pages/more/..", "the folder of pages"),
        ("link/new", "the folder of pages"),
        (".", "is not empty"),
        ("used", "is not empty"),
        ("used/Oak0.html", "is a file"),
        ("used/Oak0.html/below", "not a directory"),
    ],
)
def test_strip_refuses_a_folder_where_it_could_do_harm(pages, tmp_path, out, cause):
    (tmp_path / "link").symlink_to(pages)
    save(tmp_path / "used", "Oak", 1)
    before = files(tmp_path), set(tmp_path.rglob("*"))
    result = run(pages, "--strip", tmp_path / out)
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert (files(tmp_path), set(tmp_path.rglob("*"))) == before


def test_a_full_disk_leaves_no_half_page(pages, tmp_path, monkeypatch):
    open_file = Path.open

    def open_on_full_disk(path, mode="r", **options):
        file = open_file(path, mode, **options)
        if "x" in mode:

            def write(data):
                raise OSError(errno.ENOSPC, "No space left on device")

            file.write = write
        return file

    monkeypatch.setattr(Path, "open", open_on_full_disk)
    result = run(pages, "--strip", tmp_path / "out")
    assert (result.exit_code, "no space left" in result.stderr) == (2, True)
    assert files(tmp_path / "out") == {}
