"""The public Python interface: Sentinel without the daemon, and a client for the daemon."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sentinel.client import Client, PushResult
from sentinel.decide.inspection import Inspection
from sentinel.decide.shortlist import shortlist
from sentinel.decide.verdict import verdict_on
from sentinel.detect.baseline import start_baseline
from sentinel.errors import SentinelError
from sentinel.extract import Document, parse_wrapper
from sentinel.extract.extraction import Extraction
from sentinel.extract.readers import guess_format
from sentinel.extract.text import as_rows
from sentinel.extract.values.row_filter import filter_problem
from sentinel.extract.values.times import zone_problem
from sentinel.model import Page, Policy, Record, Snapshot, SourceState, Wrapper

__all__ = [
    "Candidate",
    "Client",
    "PushResult",
    "SentinelError",
    "Verdict",
    "extract",
    "repair",
    "verify",
]

_Html = str | bytes
_Wrapper = Mapping[str, Any]
_SETTINGS = ("where", "unless", "timezone")
"""The settings of a source that a wrapper may carry here."""


@dataclass(frozen=True)
class Verdict:
    healthy: bool
    reasons: list[str]

    def __bool__(self) -> bool:
        return self.healthy


@dataclass(frozen=True)
class Candidate:
    wrapper: dict[str, Any]
    confidence: float
    """The estimated probability that `records` are right."""
    records: list[Record] = field(repr=False)
    reasons: list[str]


def extract(html: _Html, wrapper: _Wrapper, *, url: str = "") -> list[Record]:
    """The records that `wrapper` gives, unverified. Links resolve against `url`."""
    parsed, policy = _parsed(wrapper)
    found = Extraction(parsed, [Document.of(_page(html, url), parsed)], policy=policy)
    if problem := found.documents[0].problem:
        raise SentinelError(problem)
    if found.conversion.problems:
        raise SentinelError(" ".join(found.conversion.problems))
    return list(found.records)


def verify(html: _Html, wrapper: _Wrapper, *, good_html: _Html, url: str = "") -> Verdict:
    """Whether `wrapper` is still right on `html`, given that it was right on `good_html`."""
    state = _state(wrapper, good_html, url)
    assert state.wrapper is not None
    page = Inspection(state, Snapshot((_page(html, url),)))
    if problem := page.documents[0].problem:
        return Verdict(False, [problem])
    verdict = verdict_on(page, page.extract(state.wrapper))
    absence = None if verdict.healthy else page.absence()
    return Verdict(verdict.healthy, [*([absence.reason] if absence else []), *verdict.reasons])


def repair(
    html: _Html,
    wrapper: _Wrapper | None = None,
    *,
    good_html: _Html | None = None,
    examples: Sequence[str | Mapping[str, str]] = (),
    url: str = "",
) -> list[Candidate]:
    """Wrappers for `html`, best first.

    Give either the old `wrapper` with a `good_html` on which it was right, or some `examples`.
    """
    if wrapper is not None and good_html is not None and not examples:
        state = _state(wrapper, good_html, url)
    elif wrapper is None and good_html is None and examples:
        rows = as_rows([examples] if isinstance(examples, str | Mapping) else examples)
        if not rows:
            return []
        state = SourceState(
            None, policy=Policy(examples=tuple(rows), format=guess_format(_page(html, url)))
        )
    else:
        raise SentinelError("repair needs either `wrapper` and `good_html`, or `examples`.")
    options = shortlist(Inspection(state, Snapshot((_page(html, url),))))
    settings = {key: value for key, value in (wrapper or {}).items() if key in _SETTINGS}
    return [
        Candidate(c.wrapper.to_dict() | settings, c.confidence, list(c.records), list(c.reasons))
        for c in (option.candidate for option in options)
    ]


def _page(html: _Html, url: str) -> Page:
    if isinstance(html, str):
        return Page(html.encode(errors="replace"), url, encoding="utf-8")
    if not isinstance(html, bytes):
        raise SentinelError(f"A page must be str or bytes, not {type(html).__name__}.")
    return Page(html, url)


def _parsed(written: _Wrapper) -> tuple[Wrapper, Policy]:
    if not isinstance(written, Mapping):
        raise SentinelError('A wrapper is a dict, such as {"item": "li", "fields": {"name": "b"}}.')
    wrapper = parse_wrapper({key: value for key, value in written.items() if key not in _SETTINGS})
    policy = Policy(**{key: written[key] for key in _SETTINGS if key in written})
    for key, table in (("where", policy.where), ("unless", policy.unless)):
        if problem := filter_problem(table, wrapper.fields):
            raise SentinelError(f"`{key}` {problem}")
    if problem := zone_problem(policy.timezone):
        raise SentinelError(f"`timezone` {problem}")
    return wrapper, policy


def _state(wrapper: _Wrapper, good_html: _Html, url: str) -> SourceState:
    good_page = _page(good_html, url)
    parsed, policy = _parsed(wrapper)
    found = Extraction(parsed, [Document.of(good_page, parsed)], policy=policy)
    if not found.rows:
        raise SentinelError(f"`good_html` gives no records: {found.why_empty()}")
    return SourceState(found.wrapper, start_baseline(found), policy, good_page)
