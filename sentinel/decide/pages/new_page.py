"""The verdict on a page with no past of its own, which only the other pages can vouch for."""

from dataclasses import replace

from sentinel.decide.inspection import Inspection
from sentinel.decide.pages.profile import seen_elsewhere
from sentinel.decide.second_opinion import second_opinion
from sentinel.detect.comparison import Comparison
from sentinel.detect.rules import OF_ANY_RECORDS, Rule, meaning, records
from sentinel.detect.rules.page import completeness
from sentinel.detect.rules.signals import broken, doubtful
from sentinel.detect.verify import NEW_MARKUP, signals_of, verify, worst
from sentinel.extract import extract_rows
from sentinel.extract.extraction import Extraction
from sentinel.model import Baseline, Context, Health, Row, Verdict
from sentinel.repair.confidence import Cap

RULES: tuple[Rule, ...] = (completeness.cut_short, *OF_ANY_RECORDS, records.repeated_keys)
"""Those that hold between any two pages."""


def verdict_on_new(page: Inspection, found: Extraction, profile: Baseline | None) -> Verdict:
    """What the rules say, with any doubt still open."""
    own = verify(found, page.state.policy)
    if not (own.healthy and profile and found.wrapper.has_fields_of(profile.wrapper)):
        return own
    # Whether a blank field was lost or is optional is for `settled_new` to say.
    allowed: Row = dict.fromkeys(blank_fields(found))
    verdict = _among_others(page, found, profile, allowed)
    if verdict.health is Health.BROKEN and found.wrapper.one_record:
        allowed |= seen_elsewhere(found.rows[0], profile.reference, profile)
        return _among_others(page, found, profile, allowed)
    return verdict


def _among_others(page: Inspection, found: Extraction, profile: Baseline, allowed: Row) -> Verdict:
    """`allowed` has values that count as their fields' usual ones."""
    usual = replace(
        profile,
        rows=tuple(row | allowed for row in profile.rows),
        reference=tuple(row | allowed for row in profile.reference),
        contexts=tuple(_with_second_prices(each, found.context) for each in profile.contexts),
    )
    policy, frame = page.state.policy, page.state.frame
    past = Comparison(found, usual, policy, frame)
    signals = signals_of(past, RULES)
    # The good page of a known page is its own, and not the profile's.
    if page.state.baseline is profile and not past.markup_is_known:
        beside_good = Comparison(found, usual, policy, frame, lambda: page.good_page)
        signals += meaning.value_of_another_record(beside_good)
    if past.markup_is_known:
        signals = [each for each in signals if each.health is Health.BROKEN]
    elif not all(map(past.is_named, past.names)):
        signals.append(doubtful(NEW_MARKUP))
    if lost := _lost_fields(found, profile):
        is_redesign = not past.markup_is_known or 2 * len(lost) > len(past.names)
        signal = broken if is_redesign else doubtful
        signals.append(signal(f"`{lost[0]}` is empty, and the other pages have it."))
    return worst(signals)


def settled_new(page: Inspection, found: Extraction, doubt: Verdict) -> Verdict:
    """A search settles it. A field that this page lacks must be nowhere else on it."""
    assert page.baseline is not None
    if not (lost := _lost_fields(found, page.baseline)):
        return second_opinion(page, found, doubt)
    rival = next(page.search.candidates(), None)
    if rival and rival.confidence > Cap.FLAWED.value:
        rows = extract_rows(rival.wrapper, found.documents[0])
        if any(row.get(name) for row in rows for name in lost):
            return replace(doubt, health=Health.BROKEN)
    return Verdict(Health.HEALTHY)


def blank_fields(found: Extraction) -> list[str]:
    read = (name for name, spec in found.wrapper.fields.items() if spec.value is None)
    return [name for name in read if not any(row.get(name) for row in found.rows)]


def _lost_fields(found: Extraction, profile: Baseline) -> list[str]:
    """The blank fields that every page has had, or that most have.

    The latter count in new markup, or if they are most fields and no good page lacked them all.
    """
    reference = profile.reference
    filled = {n: sum(bool(row.get(n)) for row in reference) for n in blank_fields(found)}
    usual = [name for name, count in filled.items() if 2 * count >= len(reference)]
    is_bare = 2 * len(usual) > len(found.wrapper.fields) and all(
        any(map(row.get, usual)) for row in reference
    )
    if is_bare or not found.layout.issubset(profile.layouts):
        return usual
    return [name for name in usual if filled[name] == len(reference)]


def _with_second_prices(usual: Context, now: Context) -> Context:
    """A second price is news only on a page that had none. Variants have several from the start."""
    fields = {
        name: replace(field, rival_price=now.fields[name].rival_price)
        for name, field in usual.fields.items()
    }
    return replace(usual, fields=fields)
