import gzip

import pytest

from sentinel.files.csv_table import read_sheet
from sentinel.files.examples import read_examples
from sentinel.files.text import FileError, FileReader
from tests.support import shop

PLAIN = 'name,place\nZoë,"Köln, Süd"\nAda,Cork\n'
ROWS = [["Zoë", "Köln, Süd"], ["Ada", "Cork"]]


@pytest.fixture
def save(tmp_path):
    def save(content, name="file.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def notes():
    return []


@pytest.fixture
def reader(notes):
    return FileReader(notes.append)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.rstrip(),
        PLAIN + "\x1a",
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\r\r\n"),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        gzip.compress(PLAIN.encode(), mtime=0),
        "name;place\nZoë;Köln, Süd\nAda;Cork\n",
        "name\tplace\nZoë\tKöln, Süd\nAda\tCork\n",
        "name|place\nZoë|Köln, Süd\nAda|Cork\n",
        "sep=:\nname:place\nZoë:Köln, Süd\nAda:Cork\n",
        'name , place\nZoë , "Köln, Süd" \n"Ada" , ="Cork"\n',
        '\n,name,place,,\n,Zoë,"Köln, Süd",,\n,,,,\n\n,Ada,Cork,,\n,,,,\n',
        'name,place\nZoë,"Köln, Süd",\n\ufeffname,place\nAda,Cork\n',
    ],
)
def test_one_table_however_it_was_saved(content, save, reader, notes):
    sheet = read_sheet(save(content), reader)
    assert (sheet.columns, sheet.rows, notes) == (["name", "place"], ROWS, [])


@pytest.mark.parametrize("above", ["Staff\n\n", "Staff,\n,\n", "# Saved: today\n# By: Ada\n"])
def test_titles_are_skipped_with_a_note(above, save, reader, notes):
    assert read_sheet(save(above + PLAIN), reader).rows == ROWS
    assert "took line 3 as the header" in notes[0]


@pytest.mark.parametrize(
    ("content", "width", "columns", "rows"),
    [
        ("who\nAda, Cork\nBen, Fen\n", None, ["who"], [["Ada, Cork"], ["Ben, Fen"]]),
        ("who\nAda,Cork\nBen,Fen\n", 1, ["who"], [["Ada,Cork"], ["Ben,Fen"]]),
        ("Staff\nwho, where\nBen, Fen\n", 2, ["who", "where"], [["Ben", "Fen"]]),
        ("# Saved today\nwho\nAda\n", None, ["who"], [["Ada"]]),
        ("tea;price, net\nOolong;4,20\n", None, ["tea", "price, net"], [["Oolong", "4,20"]]),
        (",who\n0,Ada\n1,Ben\n", None, ["column1", "who"], [["0", "Ada"], ["1", "Ben"]]),
        ("a,b,c\n1\n2,3\n", None, ["a", "b", "c"], [["1", "", ""], ["2", "3", ""]]),
        ("a,b,\n1,2,3\n4,5,6\n", None, ["a", "b", "column3"], [["1", "2", "3"], ["4", "5", "6"]]),
        ("a\tb\tc\n1\t\t3\n", None, ["a", "b", "c"], [["1", "", "3"]]),
        ('a,b\n"x\r\n""y"" ,z",5" nail\n', None, ["a", "b"], [['x\n"y" ,z', '5" nail']]),
        ("Who,,Where,\na,b,c,d\n1,2,3,4\n", None, list("abcd"), [list("1234")]),
        ("a,b\n", None, ["a", "b"], []),
    ],
)
def test_awkward_tables(content, width, columns, rows, save, reader):
    sheet = read_sheet(save(content), reader, width)
    assert (sheet.columns, sheet.rows) == (columns, rows)


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Zoë Müller’s café", "cp1252"),
        ("£5.20", "cp1252"),
        ("Московский государственный университет", "cp1251"),
        ("東京大学の研究者とトヨタ自動車株式会社", "cp932"),
        ("中华人民共和国北京大学的研究人员", "gbk"),
    ],
)
def test_an_older_encoding_is_guessed_with_a_note(text, codec, save, reader, notes):
    assert reader.text(save(text.encode(codec))) == text
    assert f"read as {codec}" in notes[0]


def test_a_given_encoding_settles_it_but_leaves_unicode_alone(save, notes):
    reader = FileReader(notes.append, "windows-1250")
    assert reader.text(save("Łódź".encode("cp1250"))) == reader.text(save("Łódź")) == "Łódź"
    assert notes == []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        (",,\n", "is empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3 has 3 values, but the header .line 1. has 2"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2 has 3 values"),
        ('a,b\n1,"open\n2,3\n', "line 2 has a quote that does not close"),
        (b"PK\x03\x04rest", "is a workbook"),
        (b"\x1f\x8b\x08", "damaged gzip"),
        ("a,b\n1,\0\n", "NUL"),
        (PLAIN.encode("utf-16-be"), "NUL"),
        (PLAIN.encode("utf-32"), "NUL"),
        (f"a\n{'é' * 12}\n".encode() + b"\xff", "encoding is mixed or wrong from line 2"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(content, words, save, reader):
    with pytest.raises(FileError, match=words):
        read_sheet(save(content), reader)


TEXTS = [{"text": "Tea, green"}, {"text": "4.20"}]
FIELDS = [{"name": "Tea", "price": "4.20"}, {"name": "Jam", "price": None}]


@pytest.mark.parametrize(
    ("name", "content", "examples"),
    [
        ("e.txt", " Tea,\u00a0 green\r\n\r\n4.20", TEXTS),
        ("e.txt", "[PDF] Peat\n{sic}\n", [{"text": "[PDF] Peat"}, {"text": "{sic}"}]),
        ("e.jsonl", '"Tea, green"\n4.20\n', TEXTS),
        ("E.CSV", "name;price\nTea;4.20\nJam;\n", FIELDS),
        ("e", '{"name": "Tea", "price": 4.20}\n\n{"name": "Jam"}', FIELDS),
        ("e.json", '[\n{"name": "Tea", "price": "4.20"},\n{"name": "Jam", "price": null}]', FIELDS),
        ("export.jsonl", '{"source": "s", "record": {"name": "Tea", "price": "4.20"}}', FIELDS[:1]),
    ],
)
def test_examples_in_each_form(name, content, examples, save, reader):
    assert read_examples(save(content, name), reader) == examples


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_an_export_reads_back_as_examples(form, project, site, save, reader):
    site.serve("/books", shop.table())
    project.write(project.source())
    project.run("check")
    exported = save(project.run("export", "--format", form).stdout, f"export.{form}")
    assert read_examples(exported, reader) == shop.records()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("e.txt", "\n \n", "holds no examples"),
        ("e.csv", "name\n", "holds no examples"),
        ("e.csv", "a,a\n1,2\n", 'two columns are named "a"'),
        ("e.jsonl", '{"a": "1"}\n{"a": }\n', "line 2, column 7: not JSON"),
        ("e.jsonl", '{"a": "1"}\n{"a": ["1"]}\n', "line 2: an example is a text"),
        pytest.param("e.json", "[" * 100_000, "line 1: an example is a text", id="deep"),
    ],
)
def test_bad_examples_are_refused_with_the_cause(name, content, words, save, reader):
    with pytest.raises(FileError, match=words):
        read_examples(save(content, name), reader)
