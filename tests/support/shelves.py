"""Three pages of the shop on one template."""

from tests.support import shop

SHELVES = {"books": shop.BOOKS, "sale": shop.BOOKS[1:], "gifts": shop.BOOKS[:-2]}
MENU = "".join(f"<li><a href='/{number}'>Aisle {number}</a></li>" for number in range(14))


def framed(page):
    return f"{page}<aside><ul>{MENU}</ul></aside>"


def redesign(web, name, layout=shop.cards):
    return web.check(framed(layout(SHELVES[name])), times=2, name=name)["review"]
