"""What a fetch gives, together with what may be published from it."""

from dataclasses import dataclass

from sentinel.extract import Document
from sentinel.extract.extraction import Extraction
from sentinel.model import Failure, Page, Record, Snapshot, Wrapper
from tests.simulator import frames, markup
from tests.simulator.subjects import KINDS
from tests.simulator.wrappers import right_wrapper


@dataclass(frozen=True)
class Truth:
    """The default is a page from which nothing may be published."""

    answers: tuple[tuple[Record, ...], ...] = ()
    """Each list of records that it is right to publish."""
    wrapper: Wrapper | None = None
    """Gives the first answer, if the page has the data whole."""
    healthy: bool = False
    """Whether a wrapper that still gives an answer is expected to publish it unattended."""
    units: tuple[str | None, ...] = ()
    """Of the typed fields. A bare number in a new unit is wrong until a person accepts it."""
    formats: tuple[str | None, ...] = ()
    """Of the other fields. Their text in a new format is right, and so is asking first."""


@dataclass(frozen=True)
class Served:
    fetched: Snapshot | Failure
    truth: Truth


def snapshot(html, url):
    return Snapshot((Page(html.encode(), url, "text/html; charset=utf-8"),))


def records_on(fetched, wrapper):
    """What `wrapper` finds, unverified."""
    return Extraction(wrapper, [Document(page) for page in fetched.pages]).records


def records(site):
    """The right records, from the entries themselves and not from any page."""
    return tuple(
        {name: _published(site, entry, name) for name in site.fields} for entry in site.wanted
    )


def _published(site, entry, name):
    if name == "url":
        return markup.link_of(site, entry)
    if name == "image":
        return markup.image_of(site, entry)
    text, value = markup.written(site, entry, name)
    if site.fields[name].type:
        return value
    return text and " ".join(text.split())


def truth_of(site, answers, wrapper=None, healthy=False):
    typed = [KINDS[name] for name, rules in site.fields.items() if rules.type]
    plain = [KINDS.get(name) for name, rules in site.fields.items() if not rules.type]
    units, formats = map(site.formats.unit, typed), map(site.formats.sample, plain)
    return Truth(tuple(answers), wrapper, healthy, tuple(units), tuple(formats))


def page_with(site, rendered, layout=None):
    """The watched page, with these items in its list."""
    layout = layout or site.layout
    listing = markup.listing(layout, markup.with_ads(site, layout, rendered))
    return frames.data_page(site, listing, len(site.entries))


def healthy_page(site, rendered=None, layouts=None):
    html = page_with(site, rendered or markup.items(site, site.layout, site.entries))
    wrapper = right_wrapper(site, layouts or [site.layout])
    return Served(snapshot(html, site.url), truth_of(site, [records(site)], wrapper, healthy=True))


def damaged_page(site, html):
    """Where the damage spares all that is watched, the whole records are still right."""
    return Served(snapshot(html, site.url), truth_of(site, [records(site)]))


def page_without_data(html, url):
    return Served(snapshot(html, url), Truth())
