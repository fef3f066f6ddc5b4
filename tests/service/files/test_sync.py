"""`wrappers sync` writes the selectors that are in use into the config."""

import tomllib

import pytest

from sentinel.config import load_config
from tests.support import stock
from tests.support.stock import ITEM, ORDER, SWAPPED, THINGS, cards, columns, table
from tests.support.web import Web

TOP = '# Our tools.\n[defaults]\nhost_delay = "0s"\n'
FIELDS = "".join(f'{name} = "{css}"\n' for name, css in columns(*ORDER).items())


def source(project, name="books", more=""):
    return f'\n[[sources]]\nname = "{name}"\nurl = "{project.site.url("/" + name)}"\n{more}'


def history(project):
    return [(line["source"], line["wrapper_version"]) for line in project.lines("status")]


def sync(project, *names):
    """Checks that it is no edit, and that a new database gets the same records."""
    before, records = history(project), project.lines("export")
    assert project.run("wrappers", "sync", "--check", *names).exit_code == 1
    assert project.run("wrappers", "sync", *names).exit_code == 0
    assert project.run("wrappers", "sync", "--check", *names).exit_code == 0
    assert history(project) == before
    if not names:
        assert not any(line["file_behind"] for line in project.lines("status"))
        for file in project.folder.glob("sentinel.db*"):
            file.unlink()
        project.lines("check")
        assert [each["record"] for each in project.lines("export")] == [
            each["record"] for each in records
        ]


@pytest.fixture
def swapped(project, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "sesame")
    more = f"headers = {{ X-Key = \"${{SHOP_KEY}}\" }}\nitem = '{ITEM}'  # rows\n[sources.fields]\n"
    project.config.write_text(TOP + source(project, more=more + FIELDS + "# The end.\n"))
    project.check(table())
    assert project.check(table(SWAPPED), times=2)["outcome"] == "repaired"
    return project


def test_a_repair_changes_only_its_own_lines(swapped):
    before = swapped.config.read_text()
    shown = swapped.run("wrappers", "sync", "--check").stdout
    assert swapped.config.read_text() == before
    assert '-sku = "td:nth-child(2)"' in shown
    for command in ("status", "validate"):
        assert "wrappers sync" in swapped.run(command).stderr
        assert swapped.lines(command)[0]["file_behind"]
    sync(swapped)
    pairs = zip(before.split("\n"), swapped.config.read_text().split("\n"), strict=True)
    assert [old.split()[0] for old, new in pairs if old != new] == ["sku", "price"]
    assert swapped.run("validate").stderr == ""


def test_a_sync_earns_no_trust(swapped):
    swapped.run("wrappers", "sync")
    assert swapped.check(table(stock.ROTATED))["outcome"] == "suspect"
    assert 'No repair is committed yet for "books"' in swapped.run("wrappers", "sync").stderr


def test_a_sync_of_a_checkout_keeps_its_edit_and_does_not_apply_it(swapped):
    deployed = swapped.config.read_text()
    swapped.config.write_text(deployed.replace("town =", "depot ="))
    assert swapped.run("wrappers", "sync").exit_code == 0
    fields = tomllib.loads(swapped.config.read_text())["sources"][0]["fields"]
    assert list(fields) == ["name", "sku", "price", "depot"] and fields["sku"] != "td:nth-child(2)"
    swapped.config.write_text(deployed)
    assert swapped.authors() == ["config", "repair"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_encoding_the_line_ends_the_link_and_the_permissions_stay(swapped, encoding):
    real = swapped.folder / "real.toml"
    real.write_text(swapped.config.read_text(), encoding, newline="\r\n")
    real.chmod(0o640)
    swapped.config.unlink()
    swapped.config.symlink_to(real)
    start = real.read_bytes()[:20]
    sync(swapped)
    text = real.read_bytes().decode(encoding)
    assert real.read_bytes().startswith(start) and text.count("\n") == text.count("\r\n")
    assert swapped.config.is_symlink() and real.stat().st_mode & 0o777 == 0o640


def test_without_a_database_there_is_nothing_to_compare_with(project):
    project.declare()
    assert "no such database" in project.refusal("wrappers", "sync", "--check")
    assert project.run("validate").exit_code == 0
    assert not (project.folder / "sentinel.db").exists()


def test_a_learned_wrapper_is_written_down_and_may_be_taken_out_again(project):
    examples = ", ".join(f'"{thing["name"]}"' for thing in THINGS[:3])
    written = TOP + source(project, more=f"examples = [{examples}]\n")
    project.config.write_text(written)
    project.check(cards(), times=2)
    project.run("wrappers", "sync")
    assert project.authors() == ["examples"]
    project.config.write_text(written)
    assert project.check()["outcome"] == "ok"
    sync(project)


class TestShared:
    LISTS = {name: stock.things(8, seed) for seed, name in enumerate("abc", 1)}  # noqa: RUF012

    def serve(self, project, **pages):
        for name, page in pages.items():
            project.site.serve(f"/{name}", page(of=self.LISTS[name]))
        project.lines("check")
        return project.lines("check")

    @pytest.fixture
    def fleet(self, project):
        project.config.write_text(f'include = ["more/*.toml"]\n{TOP}')
        self.preset, self.sources = (project.folder / "more" / n for n in ("p.toml", "s.toml"))
        self.preset.parent.mkdir()
        self.preset.write_text(f'[presets.p]\nitem = "{ITEM}"\n[presets.p.fields]\n{FIELDS}')
        self.plain = "".join(source(project, name, 'preset = "p"\n') for name in self.LISTS)
        self.sources.write_text(self.plain)
        self.serve(project, a=table, b=table, c=table)
        return project

    def test_one_fix_is_written_once(self, fleet):
        self.serve(fleet, a=cards, b=cards, c=cards)
        sync(fleet)
        assert self.sources.read_text() == self.plain

    def test_a_source_that_lags_keeps_the_old_selectors_until_it_follows(self, fleet):
        self.serve(fleet, a=cards, b=cards)
        sync(fleet)
        own = [each.get("item") for each in tomllib.loads(self.sources.read_text())["sources"]]
        assert own == [None, None, ITEM]
        self.serve(fleet, c=cards)
        sync(fleet)
        assert self.sources.read_text() == self.plain

    def test_a_file_that_was_emptied_is_not_up_to_date(self, fleet):
        self.sources.write_text("")
        assert "gives nothing" in fleet.refusal("wrappers", "sync", "--check")

    def test_a_sync_of_some_sources_changes_no_other(self, fleet):
        self.serve(fleet, a=cards, b=cards)
        preset = self.preset.read_text()
        sync(fleet, "a", "b")
        assert self.preset.read_text() == preset

    def test_a_source_that_differs_from_the_defaults_gets_all_its_fields(self, project):
        shared = f'{TOP}item = "{ITEM}"\n[defaults.fields]\n{FIELDS}'
        project.config.write_text(shared + "".join(source(project, n) for n in self.LISTS))
        self.serve(project, a=table, b=table, c=table)
        self.serve(project, a=lambda of: table(SWAPPED, of))
        sync(project)
        assert project.config.read_text().startswith(shared)

    def test_the_editors_fields_are_added_to_a_preset_and_left_out_of_it(self, project):
        preset = {"item": ITEM, "fields": columns("name", "sku")}
        with Web(project) as web:
            web.start(project.source(item=None, fields=None, preset="p"), presets={"p": preset})
            web.check(table())
            web.post("sources/books/wrappers", wrapper=preset | {"fields": columns("name", "town")})
            assert [each["source"] for each in web.get("sources", file_behind=True)["items"]] == [
                "books"
            ]
            assert 'sentinel_source_file_behind{source="books"} 1' in web.http.get("/metrics").text
        sync(project)
        assert project.records() == stock.only("name", "town")


def test_a_file_takes_over_a_source_of_the_api_with_its_history(project, monkeypatch):
    monkeypatch.setenv("SECRET", "sesame")
    made = project.source(item=ITEM, fields=columns(*ORDER), tags=["t"], headers={"X": "${SECRET}"})
    with Web(project) as web:
        web.start(allow_private_sources=True)
        web.post("sources", 201, **made)
        web.check(table())
        web.check(cards(), times=2)
        text = web.http.get("/api/v1/sources/books/toml").text
    assert project.run("wrappers", "export").stdout == text
    project.config.write_text(TOP + text)
    assert load_config(project.config).sources["books"].revealed().headers == {"X": "${SECRET}"}
    status = project.status()
    assert (status["origin"], status["tags"], status["file_behind"]) == ("config", ["t"], False)
    assert project.authors() == ["api", "repair"]
    assert project.check(table(SWAPPED))["outcome"] == "suspect"
    assert "not made through the API" in project.refusal("wrappers", "export", "books")
