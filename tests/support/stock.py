"""A made-up stock list whose columns can change places, in several layouts and formats."""

import json

from tests.support.pages import TOWNS, site, tools

HEADERS = {"name": "Tool", "sku": "Code", "price": "Price", "town": "Depot"}
ORDER = tuple(HEADERS)
SWAPPED = ("name", "price", "sku", "town")
ROTATED = ("town", "price", "name", "sku")
ITEM = "table.stock tbody tr"


def things(count=10, seed=1):
    return [
        {name: thing[name] for name in ORDER} | {"town": TOWNS[(seed + 3 * number) % len(TOWNS)]}
        for number, thing in enumerate(tools(count, seed))
    ]


THINGS = things()


def columns(*names, order=ORDER):
    return {name: f"td:nth-child({order.index(name) + 1})" for name in names}


def only(*names, of=THINGS):
    return [{name: thing[name] for name in names} for thing in of]


def table(order=ORDER, of=THINGS):
    head = "".join(f"<th>{HEADERS[name]}</th>" for name in order)
    rows = "".join(f"<tr>{''.join(f'<td>{each[n]}</td>' for n in order)}</tr>" for each in of)
    return site(f'<table class="stock"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>')


def cards(of=THINGS):
    card = (
        '<article class="tool"><h3>{name}</h3><p class="cost">{price}</p>'
        '<p class="code">{sku}</p><p class="depot">{town}</p></article>'
    )
    return site(f'<section class="catalogue">{"".join(card.format(**t) for t in of)}</section>')


def as_json(keys, of=THINGS):
    return json.dumps({"tools": [{keys[name]: each[name] for name in keys} for each in of]})


def as_xml(keys, of=THINGS):
    rows = ("".join(f"<{key}>{each[name]}</{key}>" for name, key in keys.items()) for each in of)
    return f"<tools>{''.join(f'<tool>{row}</tool>' for row in rows)}</tools>"


def as_csv(keys, of=THINGS):
    return "".join(",".join(row[name] for name in keys) + "\n" for row in (keys, *of))
