"""The pages of a made-up island's site, before and after their redesigns."""

from html import escape

TEAS = [
    ("Harbour Fog Oolong", "Taiwan", "£8.40"),
    ("Lighthouse Breakfast", "India", "£4.95"),
    ("Salt Marsh Sencha", "Japan", "£7.20"),
    ("Smoked Driftwood Souchong", "China", "£6.75"),
    ("First Ferry Ceylon", "Sri Lanka", "£5.10"),
    ("Gorse Flower White", "Nepal", "£11.50"),
    ("Low Tide Rooibos", "South Africa", "£4.30"),
    ("Storm Warning Purple", "Kenya", "£9.60"),
]
# A route, its old fare, and the two fares that replace it.
FERRIES = [
    ("North Quay to Seal Rock", "£12.00", "£13.50", "£11.20"),
    ("Old Harbour to Tern Island", "£18.50", "£17.40", "£19.80"),
    ("Kelp Bay to the Mainland", "£24.00", "£26.10", "£22.70"),
    ("Chapel Point to Long Sands", "£14.50", "£13.90", "£15.60"),
    ("Herring Steps to West Light", "£16.00", "£17.20", "£14.80"),
    ("Mill Creek to Outer Skerry", "£21.50", "£20.30", "£23.40"),
]
TIMETABLES = {"ferries": slice(0, 6), "ferries-sunday": slice(1, 6), "ferries-winter": slice(0, 5)}
"""Three pages on one template, and the crossings that each has."""
WALKS = {
    "cliff-path": ("The Cliff Path", "North Quay", "7.5 km", "Morag Innes"),
    "seal-bay": ("Seal Bay and Back", "Old Harbour", "4.2 km", "Tom Corrigall"),
    "west-light": ("Out to West Light", "Herring Steps", "11.0 km", "Isla Flett"),
    "salt-marsh": ("Round the Salt Marsh", "Mill Creek", "5.8 km", "Ewan Drever"),
    "long-sands": ("Long Sands at Low Tide", "Chapel Point", "9.3 km", "Freya Linklater"),
    "gorse-hill": ("Over Gorse Hill", "Kelp Bay", "6.4 km", "Magnus Rendall"),
}
"""Each has a page of its own: its name, start, length and guide."""
TOPICS = ("Tickets", "Luggage", "Bicycles", "Dogs", "Weather", "Tides", "Access", "Lost property")


def _page(title: str, content: str, aside: str = "") -> str:
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{title} | Puffin Island</title></head>
<body>
<nav><a href="/teas">Tea shop</a> <a href="/ferries">Ferries</a> <a href="/walks">Walks</a></nav>
<main><h1>{title}</h1>
{content}
</main>{aside}
<footer>Puffin Island is made up, and so is all that it sells.</footer>
</body></html>"""


def _link(name: str) -> str:
    return f'<a href="/teas#{name.lower().replace(" ", "-")}">{escape(name)}</a>'


def tea_table() -> str:
    rows = "\n".join(
        f"<tr><td>{_link(name)}</td><td>{origin}</td><td>{price}</td></tr>"
        for name, origin, price in TEAS
    )
    head = "<thead><tr><th>Tea</th><th>Origin</th><th>Price</th></tr></thead>"
    return _page("Tea shop", f'<table class="teas">{head}<tbody>\n{rows}\n</tbody></table>')


def tea_cards() -> str:
    cards = "\n".join(
        f'<article class="product"><span class="price">{price}</span><h2>{_link(name)}</h2>'
        f'<p class="origin">{origin}</p><button>Add to basket</button></article>'
        for name, origin, price in TEAS
    )
    return _page("Tea shop", f'<section class="catalogue">\n{cards}\n</section>')


def maintenance() -> str:
    return _page(
        "Down for maintenance", "<p>We are restocking the shelves. Back in 10 minutes.</p>"
    )


def _ferry_page(content: str) -> str:
    links = " ".join(f'<a href="/ferries#{topic[:3].lower()}">{topic}</a>' for topic in TOPICS)
    return _page("Ferries", content, f"<aside><h3>Before you sail</h3>{links}</aside>")


def ferry_list(name: str) -> str:
    items = "\n".join(
        f'<li><span class="route">{route}</span> <span class="fare">{fare}</span></li>'
        for route, fare, _, _ in FERRIES[TIMETABLES[name]]
    )
    return _ferry_page(f'<ul class="crossings">\n{items}\n</ul>')


def ferry_table(name: str) -> str:
    rows = "\n".join(
        f"<tr><td>{route}</td><td>{morning}</td><td>{evening}</td></tr>"
        for route, _, morning, evening in FERRIES[TIMETABLES[name]]
    )
    head = "<thead><tr><th>Crossing</th><th>Morning</th><th>Evening</th></tr></thead>"
    return _ferry_page(f'<table id="timetable">{head}<tbody>\n{rows}\n</tbody></table>')


def walk_list() -> str:
    items = "\n".join(
        f'<li><a href="/walks/{slug}">{name}</a></li>' for slug, (name, *_) in WALKS.items()
    )
    return _page("Guided walks", f'<ul class="walks">\n{items}\n</ul>')


def walk_table(slug: str) -> str:
    name, start, length, guide = WALKS[slug]
    return _page(
        name,
        f'<table class="facts"><tr><th>Start</th><td class="start">{start}</td></tr>'
        f'<tr><th>Length</th><td class="length">{length}</td></tr>'
        f'<tr><th>Guide</th><td class="guide">{guide}</td></tr></table>',
    )


def walk_panel(slug: str) -> str:
    name, start, length, guide = WALKS[slug]
    return _page(
        name,
        f'<dl class="panel"><dt>Guide</dt><dd class="leader">{guide}</dd>'
        f'<dt>Start</dt><dd class="from">{start}</dd>'
        f'<dt>Length</dt><dd class="distance">{length}</dd></dl>',
    )
