"""The tool shop's pages, with a list of uses for each tool."""

from tests.support.pages import each, site, tools

USES = ["joinery", "carving", "framing", "turning", "veneer", "restoration", "luthiery"]


def tagged(seed=1, count=10):
    things = tools(count, seed)
    return [t | {"tags": (USES * 2)[(n + seed) % 7 :][: 1 + n % 3]} for n, t in enumerate(things)]


def shown(things, card, tag, top="<p class='shop'>Ashford workshop</p>"):
    filled = [t | {"tags": "".join(tag.format(name) for name in t["tags"])} for t in things]
    return site(f"{top}<section>{each(card, filled)}</section>")


OLD = '<div class="tool"><h3>{name}</h3><b class="cost">{price}</b><p class="uses">{tags}</p></div>'
NEW = "<article><h2>{name}</h2><ul class='chips'>{tags}</ul><em>{price}</em></article>"
OLD_TAG, NEW_TAG = '<a class="use" href="/u">{}</a> ', "<li>{}</li>"
FIELDS = {"name": "h3", "price": ".cost", "tags": {"css": "a.use", "many": True}}
