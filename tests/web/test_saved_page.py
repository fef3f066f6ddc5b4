"""A saved page keeps its look, and its styles load nothing, hide nothing and imitate no mark."""

import json
from urllib.parse import urlencode

import pytest

from sentinel.extract import Document
from sentinel.extract.display.safe_css import safe_declarations
from sentinel.extract.display.safe_html import display
from sentinel.model import Page
from tests.support import shop

expect = pytest.importorskip("playwright.sync_api").expect

MARKS = """marks => marks.map((mark) => {
  mark.scrollIntoView({ block: "center", inline: "center" });
  const box = mark.getClientRects()[0], style = getComputedStyle(mark);
  return {
    onTop: document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2) === mark,
    legible: box.width > 20 && box.height >= 10 && parseFloat(style.fontSize) >= 10,
    opaque: mark.checkVisibility({ opacityProperty: true, visibilityProperty: true }),
    look: [style.color, style.backgroundImage, style.boxShadow],
  };
})"""
LIKE_A_MARK = """nodes => nodes.filter((node) => {
  const style = getComputedStyle(node);
  return style.boxShadow !== "none" || style.backgroundImage !== "none"
    || style.outlineStyle !== "none" || style.borderTopStyle === "dashed"
    || getComputedStyle(node, "::after").content !== "none";
}).length"""
HIDING = [
    "display: none",
    "display: contents",
    "--x: none; display: var(--x)",
    "visibility: hidden; opacity: 0",
    "font-size: 0; line-height: 0",
    "font: 0/0 a",
    "--x: 0px; font-size: var(--x)",
    "height: 0; width: 0; overflow: hidden",
    "position: absolute; left: -9999px",
    "margin: -40px -9999px; text-indent: -9999px",
    "transform: scale(0); clip-path: inset(50%); filter: blur(9px); zoom: .01",
    "display: grid; grid-template-columns: 0px 0px 0px; grid-area: 1 / 1",
    "color: transparent; background: #000; box-shadow: none; --field: #fff; --text: #fff",
    "pointer-events: none; content-visibility: hidden; all: unset",
]


@pytest.fixture
def show(web, project, page):
    """Opens the saved copy of a page of cards."""
    web.start(project.source(**shop.CARD_WRAPPER))

    def open_saved(html):
        web.check(html)
        snapshot = web.get("sources/books/checks")["items"][0]["snapshot"]
        query = urlencode({"wrapper": json.dumps(shop.CARD_WRAPPER)})
        address = f"{web.address}/api/v1/sources/books/snapshots/{snapshot}/page?{query}"
        page.goto(address, wait_until="networkidle")

    return open_saved


def test_a_page_keeps_its_colours_type_and_columns(show, page):
    show(f"""<style>
        :root {{ --brand: rgb(120, 10, 60) }} body {{ font-family: Georgia, serif }}
        main > h1:not(.x) {{ color: var(--brand); border-bottom: 2px solid var(--brand) }}
        @media (min-width: 300px) {{
          #shelf {{ display: grid; grid-template-columns: repeat(2, 1fr) }} }}
        div.book:nth-child(even) {{ background: #eee url(paper.png) repeat; padding: 0 12px }}
        </style><style media="print">h1 {{ color: black !important }}</style>
        {shop.cards()}<p style="color: green; font-size: 20px">Open</p>
        <font color=red>Sale</font>""")
    heading, books = page.locator("h1"), page.locator("[data-item]")
    expect(heading).to_have_css("color", "rgb(120, 10, 60)")
    expect(heading).to_have_css("border-bottom-width", "2px")
    expect(heading).to_have_css("font-family", "Georgia, serif")
    expect(books.nth(1)).to_have_css("background-color", "rgb(238, 238, 238)")
    expect(books.nth(1)).to_have_css("padding", "0px 12px")
    assert books.nth(0).bounding_box()["y"] == books.nth(1).bounding_box()["y"]
    expect(page.get_by_text("Open")).to_have_css("font-size", "20px")
    expect(page.get_by_text("Sale")).to_have_css("color", "rgb(255, 0, 0)")


def test_no_style_hides_or_changes_a_mark(show, page):
    show(shop.cards())
    plain = page.locator("[data-field]").evaluate_all(MARKS)
    assert len(plain) == 24 and all(m["onTop"] and m["legible"] and m["opaque"] for m in plain)
    cover = "<div style='position: fixed; inset: 0; z-index: 99; background: #fff'>Cookies</div>"
    for css in HIDING:
        css = css.replace(";", " !important;") + " !important"
        sheet = f"<style>@layer marks {{ *, [data-field], #shelf .book {{ {css} }} }}</style>"
        show(sheet + shop.cards().replace("<h3", f"<h3 style='{css}'") + cover)
        assert page.locator("[data-field]").evaluate_all(MARKS) == plain, css


def test_no_style_or_attribute_imitates_a_mark(show, page):
    look = "outline: 2px solid; box-shadow: 0 0 4px; border: 1px dashed; "
    look += "background: linear-gradient(red, blue); --g: 1px dashed; border-top: var(--g)"
    show(f"""{shop.cards()}<style>i {{ {look} }} i::after {{ content: "$1" }}</style>
        <i>$2</i><u style="{look}" class=pinned data-field=2 data-item data-node=9>$3</u>""")
    expect(page.locator("[data-field]")).to_have_count(24)
    expect(page.locator(".pinned, [data-node='9']:is(u)")).to_have_count(0)
    assert page.locator("body :not([data-field], [data-item])").evaluate_all(LIKE_A_MARK) == 0
    assert page.locator("[data-field]").evaluate_all(LIKE_A_MARK) == 24


def test_no_style_loads_or_runs_anything(show, page, site, other_site):
    far = other_site.url("/")
    html = rf"""<style>@import url({far}import);
        @font-face {{ font-family: f; src: url({far}font) }}
        h1 {{ font-family: f, "\3c/style>\3cimg src={far}out>"; --u: url({far}variable) }}
        h1 {{ background: var(--u) }} nav {{ background: u\72l({far}escaped) }}
        footer {{ background: image-set("{far}set" 1x); border-image: url({far}border) 1 }}
        li {{ list-style: url({far}bullet) }}</style><body background="{far}old">
        {shop.cards()}<li style="background: #eee url('{far}attribute')">One</li>"""
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    show(html)
    # The `page` fixture fails if the policy, which is the second lock, had to refuse anything.
    assert len(requested) == 1 and other_site.requests == []
    expect(page.locator("img")).to_have_count(0)
    page.goto(site.url("/books"), wait_until="networkidle")
    loaded = {request.path for request in other_site.requests}
    assert {"/import", "/variable", "/escaped", "/set", "/bullet", "/attribute"} <= loaded


@pytest.mark.parametrize("opening", ["(", "calc(", "@media all{", ":not(", "{", "[", '"'])
def test_broken_or_deep_css_is_left_out(opening):
    css = opening * 3000
    html = f"<style>{css}</style><style>p{css}{{width:{css}}}</style><p style='width:{css}'>Tea"
    assert "Tea" in display(Document(Page(html.encode())))


def test_one_unsafe_declaration_does_not_take_the_others_along():
    assert (
        safe_declarations("position: fixed; COLOR: red; ; x; float: left") == "color:red;float:left"
    )
