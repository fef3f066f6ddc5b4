"""What a browser would send for one of a page's forms."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from urllib.parse import unquote

from sentinel.extract.document import Document
from sentinel.extract.encoding import codec_named, codec_of, label_of
from sentinel.extract.tree import Node

CONTROLS = ("input", "button", "select", "textarea")
BUTTONS = ("submit", "image")
MULTIPART, PLAIN_TEXT = "multipart/form-data", "text/plain"
LINE_END = re.compile(r"\r\n?|\n")
EVENT_TARGET, EVENT_ARGUMENT = "__EVENTTARGET", "__EVENTARGUMENT"
"""The fields in which ASP.NET's script says which link was clicked."""
POSTBACK = re.compile(
    r"""(?:__doPostBack|WebForm_PostBackOptions)\(\s*\\?["']([^"'\\]+)\\?["']"""
    r"""\s*,\s*\\?["']([^"'\\]*)"""
)

Values = Mapping[str, str | Sequence[str]]


@dataclass(frozen=True)
class Submission:
    """A filled form: where it goes, and its values."""

    action: str
    values: tuple[tuple[str, str], ...] = field(repr=False)
    posts: bool = True
    codec: str = "utf-8"
    enctype: str = ""

    @property
    def encoded(self) -> list[tuple[bytes, bytes]]:
        def encode(text: str) -> bytes:
            return LINE_END.sub("\r\n", text).encode(self.codec, "xmlcharrefreplace")

        return [(encode(name), encode(value)) for name, value in self.values]


def best_form(document: Document, names: Collection[str]) -> Node | None:
    """The form with most of these fields. A sign-up form has a login's too, and more to fill in."""

    def fit(form: Node) -> tuple[int, int]:
        visible = [node for node in _controls(form) if _kind(node) != "hidden"]
        return len(names_in(form).intersection(names)), -len(visible)

    return max(document.select("form"), key=fit, default=None)


def names_in(form: Node) -> set[str]:
    return {name for node in _controls(form) if (name := node.attrs.get("name"))}


def fill(document: Document, form: Node, values: Values) -> Submission:
    """The form with these values over its own. Unless they name a button, the first is pressed."""
    controls = _controls(form)
    buttons = [node for kind in BUTTONS for node in controls if _kind(node) == kind]
    named = [node for node in buttons if node.attrs.get("name") in values]
    # Buttons often share a name, and each may have a `formaction` of its own.
    meant = (node for node in named if node.attrs.get("value") == values[node.attrs["name"] or ""])
    pressed = next(meant, next(iter(named), None))
    if pressed is None and not values.get(EVENT_TARGET):
        pressed = next(iter(buttons), None)
    return _submission(document, form, pressed, values)


def click(document: Document, node: Node) -> Submission | None:
    """What a click on or around this node posts: by a form's button, or an ASP.NET postback."""
    for each in (node, *node.descendants(), *islice(node.ancestors(), 3)):
        script = unquote(f"{each.attrs.get('href')} {each.attrs.get('onclick')}")
        event = POSTBACK.search(script)
        is_button = each.tag in ("input", "button") and _kind(each) in BUTTONS
        if not (event or is_button):
            continue
        forms = document.select("form")
        around = [form for form in forms if _owns(form, each)]
        if not around or is_disabled(each):
            return None
        if event and not is_button:
            values = {EVENT_TARGET: event[1], EVENT_ARGUMENT: event[2]}
            return _submission(document, around[-1], None, values)
        return _submission(document, around[-1], each, {})
    return None


def is_disabled(node: Node) -> bool:
    return "disabled" in node.attrs or node.attrs.get("aria-disabled") == "true"


def pairs_of(values: Values) -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        yield from ((name, each) for each in ([value] if isinstance(value, str) else value))


def _submission(document: Document, form: Node, pressed: Node | None, values: Values) -> Submission:
    def setting(name: str) -> str:
        overrides = pressed.attrs if pressed else {}
        return (overrides.get(f"form{name}", form.attrs.get(name)) or "").strip()

    codec, action = _codec(document, form), setting("action")
    presets = (pair for pair in _presets(form, pressed, codec) if pair[0] not in values)
    return Submission(
        (action and document.attribute_value("href", action)) or document.page.url,
        (*presets, *pairs_of(values)),
        posts=setting("method").lower() == "post",
        codec=codec,
        enctype=setting("enctype").lower(),
    )


def _codec(document: Document, form: Node) -> str:
    """The first that a browser knows of those in `accept-charset`, or else the page's."""
    labels = (form.attrs.get("accept-charset") or "").replace(",", " ").split()
    known = (codec for codec in map(codec_named, labels) if codec and label_of(codec))
    codec = next(known, None) or codec_of(document.page)
    # No form is sent in UTF-16.
    return "utf-8" if "utf" in codec else codec


def _scope(form: Node) -> Node:
    # A form that is opened inside a table is parsed as empty, with its fields after it.
    return form if form.children or form.parent is None else form.parent


def _owns(form: Node, control: Node) -> bool:
    owner = control.attrs.get("form")
    return owner == form.attrs.get("id") if owner else _scope(form).contains(control)


def _controls(form: Node) -> list[Node]:
    nodes = form.tree.nodes if form.attrs.get("id") else _scope(form).descendants()
    controls = (node for node in nodes if node.tag in CONTROLS and _owns(form, node))
    return [node for node in controls if "disabled" not in node.attrs]


def _kind(node: Node) -> str:
    usual = {"input": "text", "button": "submit"}.get(node.tag, node.tag)
    return (node.attrs.get("type") or usual).lower()


def _presets(form: Node, pressed: Node | None, codec: str) -> Iterator[tuple[str, str]]:
    """What a browser sends of its own accord, such as a token against forged requests."""
    for node in _controls(form):
        name, kind, value = node.attrs.get("name"), _kind(node), node.attrs.get("value")
        if not name or kind in ("button", "reset", "file"):
            continue
        if kind in BUTTONS and node is not pressed:
            continue
        if kind == "image":
            yield from ((f"{name}.x", "1"), (f"{name}.y", "1"))
        elif kind == "hidden" and name.lower() == "_charset_":
            yield name, (label_of(codec) or codec).upper()
        elif kind in ("checkbox", "radio"):
            if "checked" in node.attrs:
                yield name, value or "on"
        elif kind == "select":
            options = [option for option in node.descendants() if option.tag == "option"]
            chosen = [option for option in options if "selected" in option.attrs]
            for option in chosen if "multiple" in node.attrs else (chosen or options)[:1]:
                yield name, option.attrs.get("value", option.text) or ""
        else:
            yield name, node.text if kind == "textarea" else value or ""
