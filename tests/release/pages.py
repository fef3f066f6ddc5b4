"""The site that the stores were made from. They hold these bytes: add pages, but edit none."""

HOST = "http://shop.test"
GOODS = [
    ("Crème brûlée", "Zoë Müller", "€12.50"),
    ("Smørrebrød", "Søren Ågård", "€8.99"),
    ("Piña colada", "Íñigo Muñoz", "€21.00"),
    ("Käsespätzle", "Jürgen Weiß", "€15.75"),
    ("Pão de queijo", "João Simões", "€9.40"),
    ("Baker’s œuf", "Chloé Lefèvre", "€18.20"),
    ("Plain scone", "Greta Holm", "€7.65"),
    ("Gâteau basque", "Hélène Brandt", "€13.10"),
    ("Crêpe flambée", "Inès Prado", "€16.30"),
]
# The encoding of the bytes, and the one that the header claims.
ENCODINGS = {
    "undeclared": ("cp1252", None),
    "not-latin-1": ("utf-8", "iso-8859-1"),
    # 19767df publishes these only with `encoding`, a true meta tag, or values as entities.
    "not-utf-8-set": ("cp1252", "utf-8"),
    "not-utf-8-meta": ("cp1252", "utf-8"),
    "not-utf-8-entities": ("cp1252", "utf-8"),
}
FIELDS = {"name": "td:nth-child(1)", "maker": "td:nth-child(2)", "price": "td:nth-child(3)"}
TABLE = {"item": "table.goods tbody tr", "fields": FIELDS}
SOURCES = {
    "list": {"item": "ul.goods li"},
    "keyed": TABLE | {"key": "name"},
    "single": {"item": "html", "fields": {"name": "h2", "maker": ".by", "price": ".cost"}},
    "paged": TABLE | {"next": "a.next"},
    **dict.fromkeys(ENCODINGS, TABLE),
    "not-utf-8-set": TABLE | {"encoding": "windows-1252"},
    "repaired": TABLE,
    "waiting": TABLE | {"min_confidence": 1.0},
    "paused": TABLE,
}


def records(goods):
    return [dict(zip(FIELDS, each, strict=True)) for each in goods]


def _each(goods, form):
    return "".join(form.format(*each) for each in goods)


def table(goods):
    rows = _each(goods, "<tr><td>{}</td><td>{}</td><td>{}</td></tr>")
    head = "<thead><tr><th>Name</th><th>Maker</th><th>Price</th></tr></thead>"
    return f"<table class='goods'>{head}<tbody>{rows}</tbody></table>"


def cards(goods):
    form = "<div class='good'><h2>{}</h2><p class='by'>{}</p><b class='cost'>{}</b></div>"
    return f"<section id='shelf'>{_each(goods, form)}</section>"


def serve(site, goods=GOODS[:8], redesigned=True, tail=""):
    """Have `site` answer as the proxy to HOST, so that no stored address holds a port."""
    contents = dict.fromkeys(SOURCES, table(goods)) | {
        "list": f"<ul class='goods'>{_each(goods, '<li>{}</li>')}</ul>",
        "single": cards(goods[:1]),
        "paged": f"{table(goods[:4])}<a class='next' href='/paged-2'>Next</a>",
        "paged-2": table(goods[4:]),
        "not-utf-8-meta": f"<meta charset='windows-1252'>{table(goods)}",
        "not-utf-8-entities": table(goods).encode("ascii", "xmlcharrefreplace").decode(),
    }
    if redesigned:
        contents |= dict.fromkeys(("repaired", "waiting"), cards(goods))
    for name, content in contents.items():
        page = (
            "<!doctype html><title>Corner Café</title><nav><a href='/'>Home</a></nav>"
            f"<main><h1>Fresh today</h1>{content}</main><footer>Corner Café</footer>{tail}"
        )
        encoding, label = ENCODINGS.get(name, ("utf-8", "utf-8"))
        kind = f"text/html; charset={label}" if label else "text/html"
        site.serve(f"{HOST}/{name}", page.encode(encoding), headers={"Content-Type": kind})
