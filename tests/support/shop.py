"""One made-up shop in three layouts."""

from html import escape

BOOKS = [
    ("The Salt Road", "Ada Quill", "$12.50"),
    ("Winter Orchard", "Ben Marsh", "$8.99"),
    ("A Map of Small Rivers", "Cleo Varga", "$21.00"),
    ("Glass and Granite", "Dev Okafor", "$15.75"),
    ("Night Trains North", "Edith Lund", "$9.40"),
    ("The Beekeeper's Ledger", "Farid Noor", "$18.20"),
    ("Paper Lanterns", "Greta Holm", "$7.65"),
    ("Under the Slate Roof", "Hugo Brandt", "$13.10"),
]
MORE_BOOKS = [*BOOKS, ("Letters from the Marsh", "Ines Prado", "$16.30")]
FIELDS = {"title": "td:nth-child(1)", "author": "td:nth-child(2)", "price": "td:nth-child(3)"}
TABLE_WRAPPER = {"item": "table.books tbody tr", "fields": FIELDS}
CARD_WRAPPER = {"item": "div.book", "fields": {"title": "h3", "author": ".by", "price": ".cost"}}


def records(books=BOOKS):
    return [dict(zip(FIELDS, book, strict=True)) for book in books]


def page(content):
    return (
        "<!doctype html><title>Corner Books</title><nav><a href='/'>Home</a> "
        f"<a href='/about'>About</a></nav><main><h1>New books</h1>{content}</main>"
        "<footer>Corner Books</footer>"
    )


def _each(books, form):
    return "".join(form.format(*map(escape, book)) for book in books)


def table(books=BOOKS):
    rows = _each(books, "<tr><td>{}</td><td>{}</td><td>{}</td></tr>")
    head = "<thead><tr><th>Title</th><th>Author</th><th>Price</th></tr></thead>"
    return page(f"<table class='books'>{head}<tbody>{rows}</tbody></table>")


def cards(books=BOOKS):
    form = "<div class='book'><h3>{}</h3><p class='by'>{}</p><b class='cost'>{}</b></div>"
    return page(f"<section id='shelf'>{_each(books, form)}</section>")


def bullets(books=BOOKS):
    form = "<li><cite>{}</cite> <span class='who'>{}</span> <em>{}</em></li>"
    return page(f"<ol class='stock'>{_each(books, form)}</ol>")


def notice():
    return page("<p>We are down for maintenance. Back in 10 minutes.</p>")
