"""Evidence that a slot holds a field."""

from collections.abc import Set
from math import log
from os.path import commonprefix

import numpy as np
from rapidfuzz import fuzz

from sentinel.detect.value_types import DIGITS, extension_of
from sentinel.repair.features.weights import Features
from sentinel.repair.inputs.page_index import PageIndex
from sentinel.repair.inputs.scored_page import FieldLocation, ScoredPage
from sentinel.repair.inputs.target import NodeContext, TargetField
from sentinel.repair.similarity.strings import LIKE, MEASURES
from sentinel.sampling import evenly

UNLIKE = 0.42


def value_evidence(reading: ScoredPage, known: TargetField, slot: FieldLocation) -> Features:
    """What the values alone say."""
    table = reading.table
    filled = slot.values[slot.values > 0]
    if not len(filled):
        return {}
    measures = table.measures[known.name][filled]
    evidence: Features = dict(zip(MEASURES, measures.mean(axis=0).tolist(), strict=True))
    evidence["outliers"] = float((measures[:, LIKE] < UNLIKE).mean())
    gap = len(filled) / len(slot.values) - known.fill
    evidence["emptier"], evidence["fuller"] = max(0.0, -gap), max(0.0, gap)
    if len(filled) > 1:
        distinct = len(set(table.key_numbers[filled].tolist())) / len(filled)
        if distinct > 0.5 and known.values and not known.is_link:
            texts = [table.texts[value] for value in filled[:: len(filled) // 6 + 1]]
            word = commonprefix(texts).rpartition(" ")[0]
            evidence["glued"] = float(len(word) > 2 and not known.values[0].startswith(word))
        evidence["repetitive"] = max(0.0, known.distinct - distinct)
        evidence["varied"] = max(0.0, distinct - known.distinct)
    if model := table.models.get(known.name):
        longer = float(table.log_length[filled].mean() - model.old.log_length.mean())
        evidence["longer"], evidence["shorter"] = min(2, max(0, longer)), min(2, max(0, -longer))
    return evidence


def slot_evidence(
    reading: ScoredPage, known: TargetField, slot: FieldLocation, *, alone: bool
) -> Features:
    """What the values say, and what their place in the page adds."""
    view, single = reading.view, reading.memory.one_record
    evidence = value_evidence(reading, known, slot)
    spec, was = slot.spec, known.spec
    evidence["bias"] = 1.0
    evidence["kept"] = float(slot.kept)
    evidence["only_choice"] = float(alone)
    evidence["cut"] = float(bool(spec.regex) and not was.regex)
    evidence["outside_item"] = float(
        bool(spec.after or spec.above) and not (was.after or was.above)
    )
    evidence["other_attribute"] = float(spec.attr != was.attr or spec.jsonld != was.jsonld)
    indexes = slot.nodes[slot.nodes >= 0]
    new = reading.setting(indexes)
    if len(indexes):
        evidence["hidden"] = float(view.hidden[indexes].mean())
        roles = np.unique(view.role[indexes], return_counts=True)[1]
        evidence["scattered"] = float(1 - roles.max() / len(indexes))
    label = spec.label or spec.column or ""
    label = "".join(filter(str.isalnum, label.casefold())) or new.label
    named = sum(word in label or word in new.words for word in known.name_words)
    evidence["named"] = named / max(1, len(known.name_words))
    if known.setting:
        evidence |= _setting_evidence(view, known.setting, new, label, is_link=known.is_link)
    values = evenly(slot.values[slot.values > 0].tolist(), 5)
    if known.is_link and known.values:
        extensions = [extension_of(reading.table.texts[value]) for value in values]
        shares = [known.extensions[each] / known.extensions.total() for each in extensions]
        evidence["same_extension"] = sum(shares) / len(shares)
        evidence["link"] = 1.0
        usual = known.extensions.most_common(1)[0][0]
        if usual and len(indexes) and not evidence["same_extension"]:
            link = view.nodes[indexes[0]]
            described = " ".join(f"{n.attrs} {n.text}" for n in (link, *link.descendants()[:3]))
            evidence["names_extension"] = float(usual in described.lower())
    if single:
        key = reading.table.keys[values[0]]
        # On a page that is about the same thing as before, values should have stayed.
        digits = DIGITS.findall(key)
        same = evidence["near"] or (digits and any(digits == DIGITS.findall(k) for k in known.keys))
        if reading.same_subject:
            evidence["still_same" if same else "changed"] = 1.0
        if len(indexes) and known.offset is not None:
            moved = (abs(view.offset_of(view.nodes[indexes[0]])) + 150) / (abs(known.offset) + 150)
            evidence["moved"] = min(3.0, abs(log(moved)))
        evidence["margin"] = float(view.margin[indexes].any())
        evidence["in_title"] = float(known.in_title and len(key) > 3 and key in view.title)
        evidence["heading"] = float(new.tag == "h1" == (known.setting or new).tag)
        if reading.statements(known):
            evidence["witnessed"] = float(reading.witnessed(known, slot.values).mean())
    return evidence


def _setting_evidence(
    view: PageIndex, old: NodeContext, new: NodeContext, label: str, *, is_link: bool
) -> Features:
    evidence = {
        "same_label": label_likeness(old.label, label),
        "other_label": float(bool(old.label and label) and not label_likeness(old.label, label)),
        "same_label_after": label_likeness(old.label_after, new.label_after),
        "same_names": word_likeness(view, old.words, new.words),
        "same_tag": float(old.tag == new.tag),
    }
    if is_link:
        evidence["same_link_text"] = label_likeness(old.own_text, new.own_text)
    else:
        evidence["link_change"] = abs(old.linked - new.linked)
        evidence["more_pieces"] = min(2.0, max(0.0, log(max(new.runs, 1) / max(old.runs, 1))))
    return evidence


def label_likeness(old: str, new: str) -> float:
    if not old or not new:
        return 0.0
    if old == new:
        return 1.0
    short, long = sorted((old, new), key=len)
    if len(short) >= 4 and short in long and len(long) < 60:
        return 0.5 + 0.4 * len(short) / len(long)
    return fuzz.ratio(old[:80], new[:80], score_cutoff=65) / 100 * 0.8


def word_likeness(view: PageIndex, old: Set[str], new: Set[str]) -> float:
    """A cosine, in which words that the page uses everywhere count for little."""
    shared, before, after = (
        sum(view.rarity(word) ** 2 for word in sorted(words)) for words in (old & new, old, new)
    )
    return float(shared / (before * after) ** 0.5) if shared else 0.0
