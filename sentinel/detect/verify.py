"""The verdict on one extraction."""

from collections.abc import Iterable

from sentinel.detect.comparison import Comparison
from sentinel.detect.rules import FLAWS, MISREADINGS, NOT_THE_DATA, Rule
from sentinel.detect.rules.settings import unmet_settings
from sentinel.detect.rules.signals import broken, doubtful
from sentinel.extract.extraction import Extraction
from sentinel.model import Health, Policy, Verdict

NEW_MARKUP = "The markup around the data has changed."


def verify(found: Extraction, policy: Policy, past: Comparison | None = None) -> Verdict:
    """With no past to compare with, only the rules that the user has set apply."""
    if not found.rows:
        return broken(found.why_empty())
    signals = list(unmet_settings(found, policy))
    if past:
        signals += signals_of(past, (*NOT_THE_DATA, *MISREADINGS, *FLAWS))
        if not (past.markup_is_known or _is_confirmed(past)):
            signals.append(doubtful(NEW_MARKUP))
    return worst(signals)


def _is_confirmed(past: Comparison) -> bool:
    """Whether the same list is in the same place, and its records have kept their values."""
    same = past.is_in_place and past.join.same_list
    return same and all(past.is_confirmed(name) or past.is_named(name) for name in past.names)


def signals_of(past: Comparison, rules: Iterable[Rule]) -> list[Verdict]:
    return [signal for rule in rules for signal in rule(past)]


def worst(signals: Iterable[Verdict]) -> Verdict:
    """One verdict, with the gravest reasons first."""
    ordered = sorted(
        signals, key=lambda each: (not each.wrong_page, each.health is not Health.BROKEN)
    )
    if not ordered:
        return Verdict(Health.HEALTHY)
    reasons = dict.fromkeys(reason for signal in ordered for reason in signal.reasons)
    return Verdict(ordered[0].health, tuple(reasons), ordered[0].wrong_page)
