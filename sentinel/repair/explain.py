"""Says in plain words what a candidate's evidence is."""

from collections.abc import Iterator, Sequence

from sentinel.extract.text import match_key
from sentinel.model import Row, Wrapper
from sentinel.repair.inputs.target import Target
from sentinel.repair.ranking import Ranked

FOR = {
    "same_lead_in": "It comes after the same heading or text as before.",
    "witnessed": "The page's JSON-LD states the same values.",
    "same_names": "Its class names resemble the old ones.",
}
AGAINST = {
    "hidden": "Its items are hidden on the page.",
    "margin": "It lies in a menu, side bar or footer.",
    "passed_over": "Some known values are on the page but not in it.",
    "twins_missed": "It leaves out items that look the same.",
    "seen_elsewhere": "Much of its text was on the old page, outside the data.",
    "unwitnessed": "The page's JSON-LD states other values.",
    "outliers": "Many of its values are unlike the known ones.",
}
NOTABLE = 0.5


def reasons_for(memory: Target, ranked: Ranked, wrapper: Wrapper, rows: Sequence[Row]) -> list[str]:
    reasons = []
    if not memory.one_record:
        before = f"; the last good check had {memory.count}" if memory.count else ""
        reasons.append(f"Finds {len(rows)} record{'s' * (len(rows) != 1)}{before}.")
    reasons += _field_reasons(memory, ranked, wrapper, rows)
    evidence = ranked.draft.evidence
    reasons += [text for name, text in (FOR | AGAINST).items() if evidence.get(name, 0) > NOTABLE]
    if ranked.assignment.probability < 0.7:
        reasons.append("Another part of the record could also be one of the fields.")
    return reasons


def _field_reasons(
    memory: Target, ranked: Ranked, wrapper: Wrapper, rows: Sequence[Row]
) -> Iterator[str]:
    for name, choice in ranked.assignment.choices.items():
        known, evidence = memory.fields[name], choice.evidence or ranked.draft.evidence
        values = [value for row in rows if (value := row[name])]
        if not values:
            yield f"`{name}` was not found."
            continue
        if not known.values:
            continue
        same = sum(match_key(value) in known.keys for value in values)
        if same:
            facts = [f"{same} of {len(values)} values are known ones"]
        elif evidence.get("r_like", 0) > 0.4:
            facts = ["its values share words with the known ones"]
        elif evidence.get("like", 0) > 0.6:
            facts = ["its values are new, and look like the known ones"]
        else:
            facts = ["its values are new, and only a little like the known ones"]
        if evidence.get("same_label", 0) > NOTABLE:
            facts.append("it has the same label or column header")
        if len(values) < len(rows):
            facts.append(f"{len(rows) - len(values)} records lack it")
        if memory.wrapper and wrapper.fields[name] == known.spec and len(wrapper.fields) > 1:
            facts.append("its selector is unchanged")
        yield f"`{name}`: {'; '.join(facts)}."
