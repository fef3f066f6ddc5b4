"""What stands around the data: the head, the menu, sections, the aside and the footer."""

from tests.simulator import markup
from tests.simulator.subjects import DETAIL, JOBS, SHOP


def bare(title, content):
    """A page that something in front of the site serves."""
    head = f'<head><meta charset="utf-8"><title>{title}</title></head>'
    return f"<!doctype html>\n<html>{head}\n<body>{content}</body></html>\n"


def framed(site, title, content):
    """A page in the site's own frame."""
    variant = site.layout.frame_variant
    links = "".join(f'<li><a href="/{n}/">{word}</a></li>' for n, word in enumerate(site.menu))
    menu = f'<a href="/">{site.owner}</a><ul class="menu">{links}</ul>'
    banner = f'<p class="announcement">{site.banner}</p>' if site.banner else ""
    aside = _aside(site)
    if variant % 3:
        top, main = f"<header><nav>{menu}</nav></header>", f'<main id="content">{content}</main>'
        aside, end = aside and f"<aside>{aside}</aside>", f"<footer>{_footer(site)}</footer>"
    else:
        top, main = f'<div id="top">{menu}</div>', f'<div id="content">{content}</div>'
        aside = aside and f'<div id="side">{aside}</div>'
        end = f'<div id="bottom">{_footer(site)}</div>'
    middle = aside + main if variant % 4 == 0 else main + aside
    return bare(f"{title} | {site.owner}", f"{top}{banner}\n{middle}\n{end}")


def data_page(site, listing, count):
    """The watched page. A job board with `listing` None leaves its open section out."""
    if site.subject is DETAIL:
        return framed(site, site.entries[0]["name"], listing)
    title = site.words[site.subject.name][0]
    counter = f"<p>{site.words['count'][0].format(count)}</p>" if site.shows_count else ""
    if site.subject is JOBS:
        closed = markup.listing(site.layout, markup.items(site, site.layout, site.closed))
        sections = [_section(site, "open", listing), _section(site, "closed", closed)]
        listing = "".join(reversed(sections) if site.closed_first else sections)
    return framed(site, title, f"<h1>{title}</h1>{counter}{listing}")


def aside_repeats_markup(site):
    """Whether the aside's items are written like the data, so that a selector needs a scope."""
    return site.subject is SHOP and bool(site.related) and site.layout.frame_variant % 2 == 1


def _section(site, name, listing):
    if listing is None:
        return ""
    attribute = f' id="{name}"' if site.layout.sections_by_id else ""
    return f"<section{attribute}><h2>{_heading(site, name)}</h2>{listing}</section>"


def _heading(site, key):
    choices = site.words[key]
    return choices[site.layout.frame_variant % len(choices)]


def _aside(site):
    if not site.related:
        return ""
    heading = f"<h2>{_heading(site, 'related')}</h2>"
    if aside_repeats_markup(site):
        return heading + markup.listing(site.layout, markup.items(site, site.layout, site.related))
    title, beside = site.subject.title, site.subject.watched[0]
    links = "".join(
        f'<li><a href="/view/{entry["id"]}">{entry[title]}</a> '
        f"<em>{markup.written(site, entry, beside)[0]}</em></li>"
        for entry in site.related
    )
    return f'{heading}<ol class="picks">{links}</ol>'


def _footer(site):
    words, now = site.words, site.now
    if site.layout.frame_variant < 6:
        moving = f"{words['updated'][0]} {site.formats.write('date', now.date())[0]} {now:%H:%M}"
    else:
        moving = f"{words['visits'][0]} {int(now.timestamp()) // 97 % 1000000}"
    return f"<p>{moving}</p><p>© 2027 {site.owner}. {words['rights'][0]}</p>"
