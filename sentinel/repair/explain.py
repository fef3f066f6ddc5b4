"""A candidate's strongest features, in a user's words."""

from collections.abc import Iterator, Sequence

from sentinel.extract.text import match_key
from sentinel.model import Row, Wrapper
from sentinel.repair.flaws import ECHO
from sentinel.repair.inputs.target import Target
from sentinel.repair.ranking import Ranked

FOR = {
    "same_lead_in": "It comes after the same heading or text as before.",
    "in_jsonld": "The page's JSON-LD states the same values.",
    "same_names": "Its class names or keys resemble the old ones.",
}
AGAINST = {
    "hidden": "Its items are hidden on the page.",
    "margin": "It lies in a menu, side bar or footer.",
    "passed_over": "Some known values are on the page but not in it.",
    "twins_missed": "It leaves out items that look the same.",
    "seen_elsewhere": "Much of its text was on the old page, outside the data.",
    "not_in_jsonld": "The page's JSON-LD states other values.",
    "ignores_filter": "It takes entries that the old `item` selector was written to leave out.",
    "left_section": "The old list's heading is still on the page, and this is not under it.",
    "rescaled": "Known records have numbers of another size in it.",
    "outliers": "Many of its values are unlike the known ones.",
}
NOTABLE = 0.5
"""Features run from 0 to 1, and one above this is worth a sentence."""
SHARES_WORDS, LOOKS_ALIKE, CLEAR_ALIGNMENT = 0.4, 0.6, 0.7
"""These choose the wording, and decide nothing."""


def reasons_for(target: Target, ranked: Ranked, wrapper: Wrapper, rows: Sequence[Row]) -> list[str]:
    reasons = []
    if not target.one_record:
        before = f"; the last good check had {target.count}" if target.count else ""
        reasons.append(f"Finds {len(rows)} record{'s' * (len(rows) != 1)}{before}.")
    reasons += _field_reasons(target, ranked, wrapper, rows)
    features = ranked.draft.features
    if features.get("echo", 0) > ECHO:
        reasons.append("It has only some of the known values, which the old page also repeated.")
    reasons += [text for name, text in (FOR | AGAINST).items() if features.get(name, 0) > NOTABLE]
    if ranked.alignment.probability < CLEAR_ALIGNMENT:
        reasons.append("Another part of the record could also be one of the fields.")
    return reasons


def _field_reasons(
    target: Target, ranked: Ranked, wrapper: Wrapper, rows: Sequence[Row]
) -> Iterator[str]:
    for name, choice in ranked.alignment.choices.items():
        field, features = target.fields[name], choice.features or ranked.draft.features
        values = [value for row in rows if (value := row[name])]
        if not values:
            yield f"`{name}` was not found."
            continue
        if not field.values:
            continue
        same = sum(match_key(value) in field.keys for value in values)
        if same:
            facts = [f"{same} of {len(values)} values are known ones"]
        elif features.get("r_like", 0) > SHARES_WORDS:
            facts = ["its values share words with the known ones"]
        elif features.get("like", 0) > LOOKS_ALIKE:
            facts = ["its values are new, and look like the known ones"]
        else:
            facts = ["its values are new, and only a little like the known ones"]
        if features.get("same_label", 0) > NOTABLE:
            facts.append("it has the same label or column header")
        if features.get("only_new_label", 0) > NOTABLE:
            facts.append("its label or column header is new, unlike those of the other fields")
        if features.get("changed_values", 0) + features.get("changed_numbers", 0) > NOTABLE:
            facts.append("most known records have another value in it")
        if features.get("strike_change") and not (field.context and field.context.struck):
            facts.append("some of its values are struck out")
        if len(values) < len(rows):
            facts.append(f"{len(rows) - len(values)} records lack it")
        if target.wrapper and wrapper.fields[name] == field.spec and len(wrapper.fields) > 1:
            facts.append("its selector is unchanged")
        yield f"`{name}`: {'; '.join(facts)}."
