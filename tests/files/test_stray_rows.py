"""Rows of an examples file that are no examples."""

import pytest

from sentinel.files.examples import read_examples
from sentinel.files.text import FileError, FileReader

EXPORT = "source,wrapper_version,fetched_at,stale,name\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "examples.csv").write_text(text)
        return read_examples(tmp_path / "examples.csv", FileReader(lambda note: None))

    return read


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("name,fee\n,EUR\nRaku,4\nGlaze,6\n", 2),
        ("name;weight\ntext;(kg)\nRaku;4,5\n", 2),
        ("Class,Fee,\nname,member,guest\nRaku,4,5\nGlaze,6,7\n", 2),
        ("Class,Tutor,\ntitle,first,last\nRaku,Ana,Roth\n", 2),
        ("Class,Entry\nname,price\nRaku,4\n", 2),
        ("name,fee\nRaku,4\n\nGlaze,6\nTotal:,10\n", 5),
        ("name,fee\nRaku,£4.10\nGlaze,£6.20\n,£10.30\n", 4),
        ("name,fee\nRaku,4\nGlaze,6\nWheel,7\nYhteensä,17\n", 5),
        (f"{EXPORT}a,1,,false,Raku\nb,1,,false,Glaze\n", 3),
    ],
)
def test_a_row_that_is_no_example_is_named(read, text, line):
    with pytest.raises(FileError, match=f"line {line} .* looks like"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "name,fee\nRaku,free\nGlaze,6\nWheel,7\n",
        "name,rank\nRaku,1\nGlaze,2\nWheel,3\n",
        "name,fee\nRaku,\nGlaze,6\nTotal Recall,7\n",
    ],
)
def test_an_unusual_example_is_kept(read, text):
    assert len(read(text)) == 3


def test_an_export_gives_the_values_as_they_were_published(read):
    assert read(f"{EXPORT}a,1,,false,'@raku\n") == [{"name": "@raku"}]
