"""Whatever a site and the people who keep its source do, a consumer's copy stays right.

A seed picks the steps. The people are careful: they write selectors for the page that they see,
and approve only right records. So nothing wrong may be published either.
"""

import random
import tomllib

import pytest

from sentinel.config import load_config
from sentinel.service.files.sync import prepare_sync
from tests.support import shop, stock
from tests.support.consumer import Consumer
from tests.support.pages import TOWNS
from tests.support.web import Web

STEPS = 40
CARDS = {"name": "h3", "sku": ".code", "price": ".cost", "town": ".depot"}
LAYOUTS = (stock.ORDER, stock.SWAPPED, stock.ROTATED, CARDS)


def column_of(field):
    """A renamed field has underscores added."""
    return field.rstrip("_")


def is_right(record):
    def column(value):
        if not isinstance(value, str) or value.startswith("$"):
            return "price"
        return "sku" if value.startswith("TL-") else "town" if value in TOWNS else "name"

    return all(value and column(value) == column_of(name) for name, value in record.items())


class History:
    def __init__(self, web, seed, pages):
        self.web, self.project, self.chance = web, web.project, random.Random(seed)
        self.lists = [stock.things(8, seed=n + 1) for n in range(pages)]
        self.layout, self.is_down = stock.ORDER, False
        self.has_unchecked_selector = False
        self.unsynced = None
        self.pull_request = (None, None)
        self.consumer, self.cursor = Consumer(), ""
        urls = self.serve()
        where = {"urls": urls} if pages > 1 else {"url": urls[0]}
        wrapper = self.wrapper_for(["name", "sku", "price"])
        web.start({"name": "books", "preset": "p", "key": ["sku"], **where}, presets={"p": wrapper})
        web.check()

    def serve(self):
        def page(things):
            if self.is_down:
                return shop.notice()
            return stock.cards(things) if self.layout is CARDS else stock.table(self.layout, things)

        return [self.web.site.serve(f"/{n}", page(each)) for n, each in enumerate(self.lists)]

    def wrapper_for(self, names):
        is_table = self.layout is not CARDS
        selectors = stock.columns(*stock.ORDER, order=self.layout) if is_table else CARDS
        item = stock.ITEM if is_table else "article.tool"
        return {"item": item, "fields": {name: selectors[column_of(name)] for name in names}}

    def ask(self, path, **body):
        """A person's request, which may well be refused."""
        response = self.web.http.post(f"/api/v1/{path}", json=body)
        assert response.status_code in (200, 409), response.text
        return response.status_code == 200

    def reload(self):
        self.web.workspace.use(load_config(self.project.config), apply=True)

    def verify(self):
        feed = self.web.get("changes", after=self.cursor, limit=1000)
        self.cursor = feed["next"]
        lines = self.web.get("sources/books/records")["items"]
        self.consumer.take(*feed["items"]).assert_holds(lines)
        assert [line["record"] for line in lines if not is_right(line["record"])] == []

    def churn(self):
        things = self.chance.choice(self.lists)
        things.insert(0, stock.things(1, seed=self.chance.randrange(10, 99))[0])
        things.pop(self.chance.randrange(len(things)))
        self.chance.choice(things)["price"] = f"${self.chance.randrange(8, 240)}.50"
        self.is_down = False
        self.serve()
        self.check()

    def redesign(self):
        # Nothing can tell which of two unchecked pages a new selector was written for.
        if not self.has_unchecked_selector:
            self.layout, self.is_down = self.chance.choice(LAYOUTS), False
            self.serve()

    def outage(self):
        self.is_down = True
        self.serve()
        self.check()
        self.is_down = False
        self.serve()

    def check(self):
        if self.web.check()["outcome"] in ("ok", "repaired"):
            self.has_unchecked_selector = False

    def edit(self):
        data = tomllib.loads(self.project.config.read_text())
        source, fields = data["sources"][0], data["presets"]["p"]["fields"]
        if "fields" in source:
            return
        name = self.chance.choice(list(fields))
        lacking = [each for each in stock.ORDER if each not in map(column_of, fields)]
        match self.chance.choice(["add", "add", "remove", "rename", "type", "key", "filter"]):
            case "add" if lacking:
                fields |= self.wrapper_for(lacking[:1])["fields"]
                self.has_unchecked_selector = True
            case "remove" if len(fields) > 2:
                del fields[name]
            case "rename":
                renamed = {f"{n}_" if n == name else n: spec for n, spec in fields.items()}
                fields.clear(), fields.update(renamed)
            case "type" if column_of(name) == "price":
                spec = {"css": fields[name]} if isinstance(fields[name], str) else fields[name]
                fields[name] = spec
                if not fields[name].pop("type", None):
                    fields[name]["type"] = "price"
            case "key":
                source["key"] = self.chance.sample(list(fields), self.chance.randrange(2))
            case "filter":
                source["unless"] = {} if source.get("unless") else {name: "[1a]"}
        source["key"] = [each for each in source["key"] if each in fields]
        source["unless"] = {n: v for n, v in source.get("unless", {}).items() if n in fields}
        self.project.write(source, presets=data["presets"])
        self.unsynced = None
        self.reload()

    def sync(self):
        text, before = self.project.config.read_text(), self.web.get("sources/books")
        prepared = prepare_sync(self.project.config)
        assert bool(prepared.behind) == before["file_behind"]
        prepared.files.save()
        self.reload()
        after = self.web.get("sources/books")
        assert not after["file_behind"]
        assert all(after[key] == before[key] for key in ("wrapper_version", "review", "outcome"))
        self.unsynced = text

    def open_pull_request(self):
        text = self.project.config.read_text()
        prepare_sync(self.project.config).files.save()
        self.pull_request = (text, self.project.config.read_text())
        self.project.config.write_text(text)

    def merge_pull_request(self):
        base, synced = self.pull_request
        if base == self.project.config.read_text():
            self.project.config.write_text(synced)
            self.unsynced = base
            self.reload()

    def checked_redesign(self):
        self.redesign()
        self.check()
        self.check()

    def revert(self):
        if self.unsynced:
            self.project.config.write_text(self.unsynced)
            self.unsynced = None
            self.reload()

    def answer(self):
        for review in self.web.get("reviews")["items"]:
            candidates = enumerate(review["candidates"], 1)
            right = [n for n, each in candidates if all(map(is_right, each["records"]))]
            seen = {"snapshot": review["snapshot"]}
            if right and self.chance.random() < 0.8:
                self.ask(f"reviews/{review['id']}/approve", candidate=right[0], **seen)
            else:
                self.ask(f"reviews/{review['id']}/reject")

    def use_editor(self):
        self.check()
        versions = self.web.get("sources/books/wrappers")["items"]
        current = next(each for each in versions if each["current"])["wrapper"]
        self.ask("sources/books/wrappers", wrapper=self.wrapper_for(current["fields"]))

    def roll_back(self):
        plan = self.web.http.get("/api/v1/sources/books/rollback")
        if plan.is_success and plan.json()["snapshot"]:
            self.ask("sources/books/rollback")


WEIGHTS = {
    History.check: 4,
    History.churn: 3,
    History.redesign: 3,
    History.outage: 1,
    History.edit: 5,
    History.sync: 2,
    History.revert: 2,
    History.open_pull_request: 2,
    History.merge_pull_request: 2,
    History.checked_redesign: 3,
    History.answer: 3,
    History.use_editor: 1,
    History.roll_back: 1,
}


@pytest.mark.parametrize(("seed", "pages"), [(1, 1), (2, 1), (3, 1), (4, 3)])
def test_a_consumers_copy_equals_the_published_records_and_those_are_right(project, seed, pages):
    with Web(project) as web:
        history = History(web, seed, pages)
        for step in history.chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
            print(step.__name__)
            step(history)
            history.verify()
