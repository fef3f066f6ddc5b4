"""One list of car parks, as JSON, a feed, a table and a page."""

import csv
import io
import json
from html import escape

from openpyxl import Workbook

_NAMES = """Harbour Street, Old Mill Yard, Cathedral Square, North Station, Linden Market,
Riverside Walk, Theatre Lane, Castle Gate, Foundry Road, Meadow Clinic, Tanners Bridge, Civic Hall,
Orchard Mall, Quarry Hill, Beacon Pier, Abbey Gardens, Westfield Arena, Salt Wharf, Kings Parade,
Botanic Corner"""
_ALL = [
    {
        "name": name.strip(),
        "spaces": 120 + 37 * number % 400,
        "price": round(1.25 + 0.35 * (number * 7 % 11), 2),
        "url": f"https://parking.example/lots/{name.split()[0].lower()}",
        "open": number % 3 > 0,
    }
    for number, name in enumerate(_NAMES.split(","))
]
LOTS, OTHER_LOTS = _ALL[:10], _ALL[10:]
NAMES = ("name", "spaces", "price", "url")
JSON_WRAPPER = {"format": "json", "item": "$.lots[*]", "fields": {n: f"$.{n}" for n in NAMES}}
FEED_WRAPPER = {"format": "xml", "item": "//item", "fields": {"name": "./title", "url": "./link"}}
CSV_WRAPPER = {"format": "csv", "fields": {name: {"column": name} for name in NAMES}}


def records(lots=LOTS, names=NAMES, kind=lambda value: value):
    return [{name: kind(lot[name]) for name in names} for lot in lots]


def renamed(lots, **keys):
    """A key that becomes None is dropped."""
    return [{keys.get(k, k): v for k, v in lot.items() if keys.get(k, k)} for lot in lots]


def api(lots=LOTS, key="lots", **more):
    return json.dumps({"updated": "2027-01-01T08:00:00Z", "count": len(lots), key: lots, **more})


def rss(lots=LOTS):
    entries = "".join(
        f"<item><title>{lot['name']}</title><link>{lot['url']}</link>"
        f"<description>{lot['spaces']} spaces</description></item>"
        for lot in lots
    )
    return f'<?xml version="1.0"?><rss><channel><title>Car parks</title>{entries}</channel></rss>'


def atom(lots=LOTS):
    entries = "".join(
        f'<entry><title type="text">{lot["name"]}</title>'
        f'<link rel="alternate" href="{lot["url"]}"/>'
        f"<summary>{lot['spaces']} spaces</summary></entry>"
        for lot in lots
    )
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><title>Car parks</title>{entries}</feed>'


def table(lots=LOTS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([list(lots[0]), *(lot.values() for lot in lots)])
    return text.getvalue()


def workbook(**sheets):
    book, file = Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def page(lots=LOTS, head="", script=""):
    rows = "".join(
        f"<tr><td><a href='{lot['url']}'>{escape(lot['name'])}</a></td>"
        f"<td>{lot['spaces']}</td><td>{lot['price']}</td></tr>"
        for lot in lots
    )
    return (
        f"<!doctype html><html><head><title>Car parks</title>{head}</head><body><h1>Car parks</h1>"
        f"<table id='lots'><tr><th>Name<th>Spaces<th>Price</tr>{rows}</table>{script}</body></html>"
    )
