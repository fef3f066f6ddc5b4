"""One page, however it was saved, gives the same records."""

import re
from itertools import product

import pytest

PAGE = """<!doctype html>
<html><head>{meta}<title>Shop</title></head>
<body><ul class="teas">
<li><a href="/tea?n=1">{0}
  {1}</a></li>
<li><a href="/tea?n=2">{1}</a></li>
</ul></body></html>
"""
WESTERN = ("Thé “vert”", "Süß 4 €")
WORDS = {
    "utf-8": WESTERN,
    "windows-1252": WESTERN,
    "iso-8859-15": ("Œillet", "Süß 4 €"),
    "iso-8859-2": ("Żółta herbata", "Čaj"),
    "windows-1251": ("Зелёный чай", "Кофе"),
    "koi8-r": ("Зелёный чай", "Кофе"),
    "shift_jis": ("緑茶", "ほうじ茶"),
    "euc-jp": ("緑茶", "ほうじ茶"),
    "gbk": ("绿茶", "乌龙茶"),
    "big5": ("綠茶", "烏龍茶"),
    "euc-kr": ("녹차", "홍차"),
    "utf-8-sig": WESTERN,
    "utf-16": WESTERN,
}
MARKED = ("utf-8-sig", "utf-16")


def shouted(page):
    return re.sub(r"</?\w+|!doctype html|\w+(?==\")", lambda name: name[0].upper(), page)


@pytest.mark.parametrize("encoding", WORDS)
def test_encoding_letter_case_and_line_ends_change_no_record(project, site, encoding):
    first, second = WORDS[encoding]
    label = "" if encoding in MARKED else encoding
    tables = []
    ways = product(("header", "meta"), (str, shouted), ("\n", "\r\n", "\r"))
    for number, (place, spell, line_end) in enumerate(ways):
        meta = f'<meta charset="{label}">' if label and place == "meta" else ""
        body = spell(PAGE.format(first, second, meta=meta)).replace("\n", line_end)
        kind = f"text/html; charset={label}" if label and place == "header" else "text/html"
        headers = {"Content-Type": kind.upper() if spell is shouted else kind}
        site.serve(f"/{number}", body.encode(encoding), headers=headers)
        fields = {"name": "a", "link": "a::attr(href)"}
        tables.append(project.source(str(number), item="ul.teas li", fields=fields))
    project.write(*tables)
    assert {line["outcome"] for line in project.lines("check")} == {"ok"}
    expected = [
        {"name": f"{first} {second}", "link": site.url("/tea?n=1")},
        {"name": second, "link": site.url("/tea?n=2")},
    ]
    assert [line["record"] for line in project.lines("export")] == expected * len(tables)
