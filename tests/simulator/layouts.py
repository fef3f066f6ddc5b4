"""A site's design: its markup style, its class names and the order of its columns."""

from dataclasses import dataclass

from tests.simulator.subjects import DETAIL, OPTIONAL, SHOP


@dataclass(frozen=True)
class Style:
    """The markup of a list. In a cell, {c} is the class attribute, {v} the value, {l} the label."""

    list_tag: str
    item_tag: str
    cell: str | None
    labelled_cell: str | None
    position: str
    """The selector of the cell that is child {n} of its parent."""
    labelled_position: str = ""
    title_tag: str | None = None
    """None where the title is a column like any other, under a header."""
    around_cells: str = "{}"


STYLES = {
    "table": Style("table", "tr", "<td{c}>{v}</td>", None, "td:nth-child({n})"),
    "grid": Style("div", "div", "<div{c}>{v}</div>", None, "div:nth-child({n})"),
    "cards": Style(
        "div",
        "article",
        "<p{c}>{v}</p>",
        "<p><b>{l}:</b> <span{c}>{v}</span></p>",
        "p:nth-child({n})",
        "p:nth-child({n}) > span",
        "h3",
    ),
    "list": Style(
        "ul",
        "li",
        "<span{c}>{v}</span> ",
        "<div><small>{l}</small> <span{c}>{v}</span></div>",
        "li > span:nth-child({n})",
        "li > div:nth-child({n}) > span",
        "h4",
    ),
    "dl": Style(
        "div",
        "div",
        None,
        "<dt>{l}</dt><dd{c}>{v}</dd>",
        "",
        "dd:nth-of-type({n})",
        "h3",
        "<dl>{}</dl>",
    ),
    "sheet": Style(
        "div",
        "div",
        None,
        "<tr><th>{l}</th><td{c}>{v}</td></tr>",
        "",
        "tr:nth-child({n}) td",
        "h3",
        "<table>{}</table>",
    ),
}

SALES = (  # the markup, and the selector of the price that holds. {a} is the usual class.
    ('<del><i class="{a}">{old}</i></del> <ins><i class="{a}">{new}</i></ins>', "ins"),
    ('<s class="{a}">{old}</s> <strong class="special">{new}</strong>', ".special"),
    (
        '<i class="{a}" style="text-decoration:line-through">{old}</i> '
        '<i class="{a} now">{new}</i>',
        ".now",
    ),
    ('<i class="{a} line-through">{old}</i> <em class="text-red">{new}</em>', ".text-red"),
    ('<i class="{a} is-reduced">{new}</i> <del>{old}</del>', ".is-reduced"),
    ('<strike class="{a}">{old}</strike><br><font color="red">{new}</font>', "font"),
)

NAMINGS = ("semantic", "bem", "utility", "hashed")
BLOCKS = ["results", "listing", "board", "overview", "catalog", "feed", "index", "collection"]
ITEMS = ["entry", "item", "card", "row", "tile", "record", "teaser"]
UTILITIES = """text-sm text-lg text-xs font-bold font-mono italic uppercase truncate grow shrink-0
mt-1 mb-2 ml-2 p-4 gap-4 w-full rounded border shadow leading-5 opacity-75""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Layout:
    style_name: str
    naming: str
    classes: dict[str, str]
    """By column or part. The first class of each is its own."""
    columns: tuple[str, ...]
    labels: dict[str, str]
    labelled: bool
    """Whether each value has a label beside it, as opposed to a header or nothing."""
    locate: str
    """How a person finds the fields here: by "class", "position" or "label"."""
    cell_classes: bool
    item_class: bool
    amounts: bool
    """Whether a price has an element of its own in its cell."""
    sale: tuple[str, str]
    sections_by_id: bool
    filter_by_class: bool
    frame_variant: int
    eager_images: int | None = None
    """How many images load at once, where the rest are lazy."""

    @property
    def style(self):
        return STYLES[self.style_name]

    @property
    def has_header(self):
        return self.style.title_tag is None

    @property
    def names_columns(self):
        return self.labelled or self.has_header

    @property
    def by_class(self):
        """Whether cells are known by their class, so that an empty one can be left out."""
        return self.cell_classes and self.locate != "position"

    def selector(self, part):
        return "." + self.classes[part].split()[0]


def class_names(chance, naming, subject):
    parts = ["list", "item", "amount", *subject.columns, subject.spare]
    block, item = chance.choice(BLOCKS), chance.choice(ITEMS)
    if naming == "semantic":
        prefix = chance.choice(["", "", "col-", "field-"])
        return {part: prefix + part for part in parts} | {"list": block, "item": item}
    if naming == "bem":
        names = {part: f"{block}-{item}__{part}" for part in parts}
        return names | {"list": f"c-{block}", "item": f"c-{block}__{item}"}
    if naming == "utility":
        own = chance.sample(UTILITIES, len(parts))
        shared = ["", " flex", " px-2"]
        return {part: name + chance.choice(shared) for part, name in zip(parts, own, strict=True)}
    prefix = chance.choice(["css-", "sc-", "_", "jsx-"])
    return {part: f"{prefix}{chance.getrandbits(28):07x}" for part in parts}


def random_layout(chance, subject, words, columns):
    if subject is DETAIL:
        style_name = chance.choice(["sheet", "dl", "cards", "list"])
    elif subject.needs_labels:
        style_name = chance.choice(["table"] * 5 + ["grid", "grid", "dl", "cards", "list"])
    else:
        style_name = chance.choice(["cards"] * 3 + ["list", "list", "table", "grid", "dl"])
    style, naming = STYLES[style_name], chance.choice(NAMINGS)
    wants_labels = subject.needs_labels or not style.cell or chance.random() < 0.25
    labelled = bool(style.labelled_cell and wants_labels)
    ways = ["class", "class", "position"] + ["label"] * 2 * (labelled or style_name == "table")
    locate = chance.choice(ways + ["position"] * 2 * (style_name == "table"))
    # A label with nothing beside it would lead to the next line, so such a site leaves it out.
    omits = locate == "label" and labelled and any(name in OPTIONAL for name in columns)
    rest = [name for name in columns if name != subject.title]
    if chance.random() < 0.4:
        chance.shuffle(rest)
    return Layout(
        style_name,
        naming,
        class_names(chance, naming, subject),
        (subject.title, *rest),
        {name: chance.choice(words[name]) for name in (*subject.columns, subject.spare)},
        labelled,
        locate,
        cell_classes=locate == "class" or omits or chance.random() < 0.3,
        item_class=style.item_tag == "div" or subject is DETAIL or chance.random() < 0.6,
        amounts=subject in (SHOP, DETAIL) and chance.random() < 0.7,
        sale=chance.choice(SALES),
        sections_by_id=chance.random() < 0.5,
        filter_by_class=chance.random() < 0.5,
        frame_variant=chance.randrange(12),
    )
