"""Writes a site's entries as HTML, in a given layout."""

from tests.simulator.subjects import DETAIL, KINDS

BLANK_IMAGE = "/static/blank.gif"
BADGE_EVERY = 4
AD_EVERY = 5


def link_of(site, entry):
    return f"{site.home}view/{entry['id']}"


def image_of(site, entry):
    return f"{site.home}media/{entry['id']}.jpg"


def written(site, entry, column):
    """The text and the typed value that hold today. Both are None for an empty column."""
    value = entry[column]
    if value is None:
        return None, None
    if column == "price":
        value *= site.discounts.get(entry["id"], 1)
    return site.formats.write(KINDS.get(column), value)


def title_tag(site, layout):
    return "h1" if site.subject is DETAIL else layout.style.title_tag


def items(site, layout, entries):
    return [item(site, layout, entry, place) for place, entry in enumerate(entries)]


def item(site, layout, entry, place=0, filler=None):
    """`filler` gives a column's stand-in text, for an item whose data has not arrived."""
    style, subject = layout.style, site.subject
    badged = site.badges and entry["id"] % BADGE_EVERY == 0
    label = site.words["badge"][entry["id"] // BADGE_EVERY % 2]
    badge = f'<mark class="badge">{label}</mark>' if badged else ""
    badge_first = layout.by_class and not layout.has_header
    head, cells = badge if badge_first else "", []
    for column in layout.columns:
        if filler and (text := filler(column)) is not None:
            value = text
        elif column == subject.title:
            value = _title(site, layout, entry, place, "" if badge_first else badge)
        else:
            value = _value(site, layout, entry, column)
        attribute = f' class="{layout.classes[column]}"' if layout.cell_classes else ""
        if column == subject.title and not layout.has_header:
            tag = title_tag(site, layout)
            head += f"<{tag}{attribute}>{value}</{tag}>"
        elif value or layout.has_header or not layout.by_class:
            cell = style.labelled_cell if layout.labelled else style.cell
            if column == subject.spare and not layout.names_columns:
                value = f"{layout.labels[column]}: {value}"
            cells.append(cell.format(c=attribute, v=value, l=layout.labels[column]))
    attributes = _item_attributes(site, layout, entry, badged)
    inner = head + style.around_cells.format("".join(cells))
    return f"<{style.item_tag}{attributes}>{inner}</{style.item_tag}>"


def _item_attributes(site, layout, entry, badged):
    classes = [layout.classes["item"] * layout.item_class, site.extra_class, "featured" * badged]
    data = ""
    if site.subject.filter_by:
        column, key = site.subject.filter_by
        group = site.words[key].index(entry[column])
        if layout.filter_by_class:
            classes.append(f"{column}-{group}")
        else:
            data = f' data-{column}="{group}"'
    names = " ".join(filter(None, classes))
    return (f' class="{names}"' if names else "") + data


def _title(site, layout, entry, place, badge):
    text = entry[site.subject.title]
    if site.linked:
        text = f'<a href="/view/{entry["id"]}">{text}</a> {badge}'.strip()
    if not site.pictured:
        return text
    if layout.eager_images is None:
        return f'<img src="/media/{entry["id"]}.jpg" alt="">{text}'
    image = image_of(site, entry)
    source = image if place < layout.eager_images else BLANK_IMAGE
    return f'<img src="{source}" data-src="{image}" alt="">{text}'


def _value(site, layout, entry, column):
    text = written(site, entry, column)[0] or ""
    if column != "price":
        return text
    amount = layout.classes["amount"]
    if entry["id"] in site.discounts:
        old = site.formats.write("money", entry["price"])[0]
        return layout.sale[0].format(a=amount, old=old, new=text)
    return f'<i class="{amount}">{text}</i>' if layout.amounts else text


def full_width(layout, text, name):
    """Something that stands among the items and is none: an advertisement or a notice."""
    tag = layout.style.item_tag
    inner = f'<td colspan="{len(layout.columns)}">{text}</td>' if tag == "tr" else f"<p>{text}</p>"
    return f'<{tag} class="{name}">{inner}</{tag}>'


def with_ads(site, layout, rendered):
    if not site.ads:
        return rendered
    ad = full_width(layout, f'<a href="/promo">{site.words["ad"][0]}</a>', "sponsored")
    return [each + ad * (place % AD_EVERY == 1) for place, each in enumerate(rendered)]


def listing(layout, rendered):
    """The items in their container, under the header if the style has one."""
    tag, inner = layout.style.list_tag, "\n".join(rendered)
    labels = [layout.labels[column] for column in layout.columns]
    if tag == "table":
        head = "".join(f"<th>{label}</th>" for label in labels)
        inner = f"<thead><tr>{head}</tr></thead><tbody>{inner}</tbody>"
    elif layout.has_header:
        head = "".join(f"<div>{label}</div>" for label in labels)
        inner = f'<div class="head">{head}</div>{inner}'
    return f'<{tag} class="{layout.classes["list"]}">{inner}</{tag}>'
