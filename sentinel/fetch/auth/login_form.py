"""What a login needs to know of a page. These parse it, so they run in a worker."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sentinel.extract import Document
from sentinel.extract.tree import Node
from sentinel.model import Page

CONTROLS = ("input", "button", "select", "textarea")


@dataclass(frozen=True)
class LoginForm:
    """Where a login form posts to, and the values that it comes with."""

    action: str
    presets: tuple[tuple[str, str], ...]
    """What a browser would send of its own accord, such as a token against forged requests."""


def find_form(page: Page, names: Collection[str]) -> LoginForm | None:
    """The form with most of these fields. A sign-up form has them too, and more to fill in."""
    document = Document(page)

    def fit(form: Node) -> tuple[int, int]:
        visible = [node for node in _controls(form) if _kind(node) != "hidden"]
        return len({node.attrs.get("name") for node in _controls(form)} & {*names}), -len(visible)

    form = max(document.select("form"), key=fit, default=None)
    if form is None or not fit(form)[0]:
        return None
    action = document.attribute_value("href", form.attrs.get("action")) or page.url
    return LoginForm(action, tuple(pair for pair in _presets(form) if pair[0] not in names))


def is_logged_in(page: Page, proof: str | None, names: Collection[str]) -> bool:
    """With no selector as `proof`, a page that asks for the password again is the sign."""
    document = Document(page)
    if proof:
        return bool(document.matches(proof))
    fields = document.matches('input[type="password" i]')
    # A form to change the password has several such fields.
    return not (len(fields) == 1 and fields[0].attributes.get("name") in names)


def _controls(form: Node) -> list[Node]:
    # A form that is opened inside a table is parsed as empty, with its fields after it.
    scope = form if form.children or form.parent is None else form.parent
    controls = (node for node in scope.descendants() if node.tag in CONTROLS)
    return [node for node in controls if "disabled" not in node.attrs]


def _kind(node: Node) -> str:
    usual = {"input": "text", "button": "submit"}.get(node.tag, node.tag)
    return (node.attrs.get("type") or usual).lower()


def _presets(form: Node) -> Iterator[tuple[str, str]]:
    controls = _controls(form)
    pressed = next((node for node in controls if _kind(node) == "submit"), None)
    for node in controls:
        name, kind, value = node.attrs.get("name"), _kind(node), node.attrs.get("value")
        if not name or kind in ("button", "reset", "file", "image"):
            continue
        if kind in ("checkbox", "radio"):
            if "checked" in node.attrs:
                yield name, value or "on"
        elif kind == "select":
            options = [option for option in node.descendants() if option.tag == "option"]
            for option in ([o for o in options if "selected" in o.attrs] or options)[:1]:
                yield name, option.attrs.get("value", option.text) or ""
        elif kind != "submit" or node is pressed:
            yield name, node.text if kind == "textarea" else value or ""
