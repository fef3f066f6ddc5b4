"""What the source's own settings demand. These apply without a baseline too."""

from collections.abc import Iterator

from sentinel.detect.rules.signals import broken, quote
from sentinel.extract.extraction import Extraction
from sentinel.model import Policy, Verdict


def unmet_settings(found: Extraction, policy: Policy) -> Iterator[Verdict]:
    rows = found.rows
    if len(rows) < policy.min_records:
        yield broken(f"Found {len(rows)} records, and `min_records` is {policy.min_records}.")
    for name, spec in found.wrapper.fields.items():
        if spec.required and (missing := sum(not row[name] for row in rows)):
            yield broken(f"`{name}` is required, and {missing} of {len(rows)} records lack it.")
    for number, page_rows in enumerate(found.pages, 1):
        if not page_rows:
            yield broken(f"Page {number} of {len(found.pages)} has no records.")
    yield from map(broken, found.conversion.problems)
    if signs := {sign for document in found.documents for sign in document.garbled}:
        values = (value for row in rows for value in row.values())
        if garbled := next((value for value in values if value and signs & set(value)), None):
            yield broken(
                f"The page's bytes do not fit its encoding: {quote(garbled)}. "
                "Set the source's `encoding`."
            )
