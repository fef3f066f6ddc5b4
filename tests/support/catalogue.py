"""A shop with a page for each product, in two designs."""

KINDS = ("Kettle", "Lantern", "Hammock", "Compass", "Blanket", "Skillet", "Thermos", "Satchel")
MAKERS = ("Alder", "Birch", "Cedar", "Dogwood", "Elm", "Fir", "Ginkgo", "Hazel", "Ironwood")
WRAPPER = {
    "item": "html",
    "fields": {
        "name": {"css": "h1.name"},
        "price": {"css": "p.price"},
        "about": {"css": "p.about"},
    },
}
LIST_WRAPPER = {
    "item": "li.entry",
    "fields": {"label": {"css": "a"}, "link": {"css": "a", "attr": "href"}},
}
MENU = '<nav><a href="/">Home</a> <a href="/help">Help and returns</a></nav>'
FOOTER = "<footer>Outdoor goods since 1962. All prices include tax.</footer>"


def product(number, **changes):
    maker, kind = MAKERS[number % len(MAKERS)], KINDS[number % len(KINDS)]
    return {
        "name": f"{maker} {kind} {number + 100}",
        "price": f"${12 + number * 7 % 80}.50",
        "about": f"A {kind.lower()} by {maker} that lasts for {number + 2} seasons of hard use.",
    } | changes


def _page(record, main):
    head = f"<head><title>{record['name']} - Outfitters</title></head>"
    return f"<!doctype html><html>{head}<body>{MENU}<main>{main}</main>{FOOTER}</body></html>"


def old_design(record):
    about = '<p class="about">{about}</p>' if record["about"] else ""
    main = f'<h1 class="name">{{name}}</h1><p class="price">{{price}}</p>{about}'
    return _page(record, main.format(**record))


def new_design(record):
    main = (
        '<article><h1 class="title">{name}</h1><div class="summary">{about}</div>'
        '<div class="buy"><span class="amount">{price}</span></div></article>'
    )
    return _page(record, main.format(**record))


def serve(site, numbers, design=old_design, **changes):
    """The addresses of these products."""
    return [site.serve(f"/p/{n}", design(product(n, **changes))) for n in numbers]


def listing(urls, label="Product"):
    entries = "".join(
        f'<li class="entry"><a href="{url}">{label} {url.rpartition("/")[2]}</a></li>'
        for url in urls
    )
    return _page({"name": "All products"}, f"<h1>All products</h1><ul>{entries}</ul>")


def sitemap(urls, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc> {url} </loc></{entry}>" for url in urls)
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


def source(name="books", **settings):
    return {"name": name, **WRAPPER, **settings}
