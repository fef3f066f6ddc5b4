"""What a login needs to know of a page. These parse it, so they run in a worker."""

from collections.abc import Collection

from sentinel.extract import Document
from sentinel.extract.forms import Submission, Values, best_form, fill, names_in
from sentinel.model import Page


def fill_login(page: Page, values: Values) -> Submission | None:
    """The form with most of these fields, filled in. None if no form has any."""
    document = Document(page)
    form = best_form(document, values)
    return fill(document, form, values) if form and names_in(form) & values.keys() else None


def is_logged_in(page: Page, proof: str | None, names: Collection[str]) -> bool:
    """With no selector as `proof`, a page that asks for the password again is the sign."""
    document = Document(page)
    if proof:
        return bool(document.matches(proof))
    fields = document.matches('input[type="password" i]')
    # A form to change the password has several such fields.
    return not (len(fields) == 1 and fields[0].attributes.get("name") in names)
