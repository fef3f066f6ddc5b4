"""Pages of an invented tool shop, and a source that is checked against them with no I/O."""

import random
from datetime import UTC, date, datetime, timedelta

from sentinel.decide import advance, decide
from sentinel.extract import parse_wrapper
from sentinel.model import Outcome, Page, Policy, Snapshot, SourceState

URL = "https://shop.example/tools/"
MAKERS = ["Harlow", "Brandt", "Okafor", "Lindqvist", "Moreau", "Tanaka", "Pereira", "Novak"]
KINDS = ["block plane", "tenon saw", "bench chisel", "marking gauge", "spokeshave", "hand drill"]
KINDS += ["coping saw", "rabbet plane", "claw hammer", "sliding bevel", "wood rasp", "try square"]
FINISHES = ["brass", "walnut", "beech", "cast iron", "boxwood", "steel"]
TOWNS = ["Ashford", "Belmont", "Carrick", "Dunmore", "Elgin", "Fairlie", "Girvan", "Huntly"]


def tools(count=12, seed=1):
    chance = random.Random(seed)
    return [
        {
            "name": f"{chance.choice(MAKERS)} {chance.choice(FINISHES)} {chance.choice(KINDS)}",
            "sku": f"TL-{seed}{number:02}{chance.randrange(10, 99)}",
            "price": f"${chance.randrange(8, 240)}.{chance.choice(['00', '50', '95'])}",
            "town": chance.choice(TOWNS),
            "day": date(2026, seed % 12 + 1, 13 + number % 15),
            "url": f"{URL}item/{seed}{number:03}",
        }
        for number in range(count)
    ]


def each(template, things):
    return "".join(template.format(**thing) for thing in things)


def site(content, title="Tools in stock"):
    return f"""<!doctype html><html><head><title>{title} | The Tool Shed</title></head><body>
    <nav><ul><li><a href="/">Home</a></li><li><a href="/tools/">Tools</a></li>
    <li><a href="/visit">Visit the workshop</a></li><li><a href="/about">About us</a></li>
    </ul></nav>
    <main><h1>{title}</h1>{content}</main>
    <aside><h2>From our journal</h2><ul class="posts">
    <li><a href="/journal/1">How we flatten a sole by hand</a></li>
    <li><a href="/journal/2">A winter of restoring old benches</a></li>
    <li><a href="/journal/3">Why sharp beats expensive</a></li></ul></aside>
    <footer><p>Open Tuesday to Saturday. Orders ship within three days.</p></footer>
    </body></html>"""


ROW = '<tr><td><a href="{url}">{name}</a></td><td>{sku}</td><td>{price}</td></tr>'
CARD = (
    '<article class="tool"><h3><a href="{url}">{name}</a></h3>'
    '<p class="cost">{price}</p><p class="code">{sku}</p></article>'
)
TABLE_WRAPPER = {
    "item": "table.stock tbody tr",
    "fields": {
        "name": "td:nth-child(1)",
        "sku": "td:nth-child(2)",
        "price": "td:nth-child(3)",
        "url": "a::attr(href)",
    },
}
CARD_WRAPPER = {
    "item": "article.tool",
    "fields": {"name": "h3", "sku": ".code", "price": ".cost", "url": "h3 a::attr(href)"},
}


def table(things, row=ROW, headers=("Tool", "Code", "Price"), name="stock"):
    head = "".join(f"<th>{header}</th>" for header in headers)
    body = each(row, things)
    return site(
        f'<table class="{name}"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
    )


def cards(things, card=CARD):
    return site(f'<section class="catalogue">{each(card, things)}</section>')


def only(things, *names):
    return tuple(
        {name: thing[name] for name in names or TABLE_WRAPPER["fields"]} for thing in things
    )


def snapshot(*pages):
    return Snapshot(tuple(Page(p.encode() if isinstance(p, str) else p, URL) for p in pages))


class Watched:
    """Carries a source's state from check to check, as the store does."""

    def __init__(self, wrapper=TABLE_WRAPPER, good=None, **policy):
        self.state = SourceState(wrapper and parse_wrapper(wrapper), policy=Policy(**policy))
        self.now = datetime(2027, 1, 1, tzinfo=UTC)
        if good:
            assert self.check(good).outcome is Outcome.OK

    def check(self, page, after=timedelta(minutes=1)):
        self.now += after
        fetched = snapshot(page) if isinstance(page, str | bytes) else page
        return self.apply(decide(self.state, fetched, self.now), fetched)

    def apply(self, decision, fetched):
        self.state = advance(self.state, decision, fetched)
        return decision

    def settle(self, page):
        """The decision of the second look at a page that the first look did not publish."""
        first = self.check(page)
        assert not first.outcome.publishes, first
        return self.check(page)
