"""The shop's page for each book, in two layouts, and a source that has them pushed."""

from html import escape

from tests.support import shop

FIELDS = {"title": "h2.title", "author": "td.author", "price": "td.price"}
SOURCE = {"name": "books", "push": True, "item": "html", "fields": FIELDS}


def old_page(book):
    form = (
        "<h2 class='title'>{}</h2><table><tr><th>Author<td class='author'>{}"
        "<tr><th>Price<td class='price'>{}</table>"
    )
    return shop.page(form.format(*map(escape, book)))


def new_page(book):
    form = (
        "<article><h3 class='name'>{}</h3><dl><dt>Author<dd class='by'>{}"
        "<dt>Price<dd class='cost'>{}</dl></article>"
    )
    return shop.page(form.format(*map(escape, book)))


def url(number):
    return f"https://shop.example/books?id={number}&lang=en"


def push_all(client, layout, stock):
    return [client.push("books", url(number), layout(book)) for number, book in enumerate(stock)]
