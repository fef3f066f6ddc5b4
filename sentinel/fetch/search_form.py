"""Fills in the form of `submit_form`. This parses a page, so it runs in a worker."""

from sentinel.errors import SentinelError
from sentinel.extract import Document
from sentinel.extract.forms import Submission, Values, best_form, fill, names_in
from sentinel.model import Page

MOST_NAMES_SHOWN = 12
"""Enough for a search form's own fields, in a reason that can still be read."""


def fill_search(page: Page, values: Values, added: Values) -> Submission:
    """The form that has all fields of `values`, with those of `added` too, which it may lack.

    A site ignores a field that it has renamed, and would answer another search than the one meant.
    """
    document = Document(page)
    form = best_form(document, values)
    if form is None:
        raise SentinelError(
            "The page has no form for `submit_form`. If a script builds it, use `post_form`."
        )
    if not values and (count := len(document.matches("form"))) > 1:
        raise SentinelError(
            f"The page has {count} forms. In `submit_form`, name a field or a button of the one "
            "to submit."
        )
    known = names_in(form)
    if missing := [name for name in values if name not in known]:
        shown = sorted(name[:80] for name in known if not name.startswith("__"))
        raise SentinelError(
            f'The form has no field "{missing[0]}", which `submit_form` names. It has: '
            f"{', '.join(shown[:MOST_NAMES_SHOWN]) or 'none'}."
        )
    return fill(document, form, {**added, **values})
