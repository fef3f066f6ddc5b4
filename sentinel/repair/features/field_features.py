"""The features of one location for one field. features.toml says what each means."""

from collections.abc import Set
from math import log
from os.path import commonprefix
from statistics import median, pstdev

import numpy as np
from rapidfuzz import fuzz

from sentinel.detect.value_types import DIGITS, extension_of
from sentinel.repair.features.weights import Features
from sentinel.repair.inputs.context import NodeContext
from sentinel.repair.inputs.markup import FORMER_PRICE
from sentinel.repair.inputs.page_index import Floats, Indexes, PageIndex
from sentinel.repair.inputs.target import TargetField, magnitudes_of
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage
from sentinel.repair.similarity.strings import KNOWN, LIKE, MEASURES
from sentinel.sampling import evenly

UNLIKE = 0.42
"""The likeness under which a value counts as an outlier."""
CLEAR_LEAD = 0.25
"""The difference in likeness beyond which values plainly belong to another column."""
FEW = 6
"""In fewer records, an optional field is often filled throughout."""
DRIFT = log(2)
"""Other records may well have numbers of twice the size."""
NEARBY = 150
"""Within this many characters of the main heading, distances count as much the same."""


def value_features(page: ScoredPage, field: TargetField, location: FieldLocation) -> Features:
    """What the values alone say."""
    table = page.table
    filled = location.values[location.values > 0]
    if not len(filled):
        return {}
    measures = table.measures[field.name][filled]
    features: Features = dict(zip(MEASURES, measures.mean(axis=0).tolist(), strict=True))
    features["outliers"] = float((measures[:, LIKE] < UNLIKE).mean())
    gap = len(filled) / len(location.values) - field.fill
    # A short old list says little about how often a field is empty.
    chance = 0.0 if field is page.target.main_field else max(0, FEW - len(field.column)) / 16
    features["emptier"], features["fuller"] = max(0.0, -gap - chance), max(0.0, gap)
    if len(filled) > 1:
        distinct = len(set(table.key_numbers[filled].tolist())) / len(filled)
        if distinct > 0.5 and field.values and not field.is_link:
            texts = [table.texts[value] for value in filled[:: len(filled) // 6 + 1]]
            word = commonprefix(texts).rpartition(" ")[0]
            is_wording = len(word) > 2 and not word[0].isdigit()
            features["glued"] = float(is_wording and not field.values[0].startswith(word))
        before = field.distinct
        if field.context and 1 < len(field.values) != len(filled) and before < 1:
            count = min(len(field.values), len(filled))
            before = field.distinct_among(count)
            distinct = len(set(table.key_numbers[filled[:count]].tolist())) / count
        features["repetitive"] = max(0.0, before - distinct)
        features["varied"] = max(0.0, distinct - before)
    if model := table.models.get(field.name):
        longer = float(table.log_length[filled].mean() - model.old.log_length.mean())
        features["longer"], features["shorter"] = min(2, max(0, longer)), min(2, max(0, -longer))
    if old := field.magnitudes:
        new = magnitudes_of([table.texts[value] for value in location.sample])
        moved = abs(median(new) - median(old)) - pstdev(old) / 2 - DRIFT if new else 0.0
        features["other_scale"] = min(1.5, max(0.0, moved))
    if field.context and page.is_amount(field):
        struck = page.struck(location)[location.values > 0]
        was = 1.0 if FORMER_PRICE.search(field.context.label) else field.context.struck
        features["strike_change"] = float(
            struck.any() if not was else was == 1 and not struck.any()
        )
    return features


def location_features(
    page: ScoredPage, field: TargetField, location: FieldLocation, as_other: Floats
) -> Features:
    """What the values say, and what their place in the page adds."""
    index = page.index
    features = value_features(page, field, location)
    spec, was = location.spec, field.spec
    features["kept"] = float(location.kept)
    features["cut"] = float(bool(spec.regex) and not was.regex)
    features["outside_item"] = float(
        bool(spec.after or spec.above) and not (was.after or was.above)
    )
    features["other_attribute"] = float(spec.attr != was.attr or spec.jsonld != was.jsonld)
    indexes = location.nodes[location.nodes >= 0]
    new = page.context(indexes)
    if len(indexes):
        features["hidden"] = float(index.hidden[indexes].mean())
        roles = np.unique(index.role[indexes], return_counts=True)[1]
        features["scattered"] = float(1 - roles.max() / len(indexes))
    label = spec.label or spec.column or ""
    label = "".join(filter(str.isalnum, label.casefold())) or new.label
    named = sum(word in label or word in new.words for word in field.name_words)
    features["named"] = named / max(1, len(field.name_words))
    if field.context:
        features |= _context_features(index, field.context, new, label, is_link=field.is_link)
        features |= _neighbour_features(page, field, new, label, own=features)
        lead = as_other - page.table.measures[field.name][location.sample].mean(axis=0)
        features["like_other_column"] = min(1.0, max(0.0, float(lead[LIKE])) / CLEAR_LEAD)
        features["known_in_other_column"] = max(0.0, float(lead[KNOWN]))
        repeated = float(index.repeated[indexes].mean()) if len(indexes) else 0.0
        features["one_of_several"] = max(0.0, repeated - field.context.repeated) * (repeated < 1)
    if field.is_link and field.values:
        features |= _link_features(page, field, location)
    if page.target.one_record:
        features |= _single_features(page, field, location, near=features["near"] > 0)
    return features


def _neighbour_features(
    page: ScoredPage, field: TargetField, new: NodeContext, label: str, own: Features
) -> Features:
    """Signs that a location is what stood beside the field on the good page."""
    others = [*page.target.other_columns, *page.target.fields.values()]
    contexts = [
        o.context for o in others if o.context and o is not field and o.is_link == field.is_link
    ]
    words = field.context.words if field.context else frozenset()
    theirs = max((_share_in(c.words - words, new.words) for c in contexts), default=0.0)
    mine = _share_in(words.difference(*(c.words for c in contexts)), new.words)
    model = page.table.models.get(field.name)
    seen = bool(label and model and label in model.background_text.keys)
    return {
        "own_names": mine,
        "names_of_other": max(0.0, theirs - mine),
        "label_of_other": float(seen and bool(own["other_label"])),
    }


def _share_in(words: Set[str], among: Set[str]) -> float:
    return len(words & among) / max(1, len(words))


def presence_features(field: TargetField, *, alone: bool) -> Features:
    """What says whether a field is there at all, beside the features of its best location."""
    return {
        "bias": 1.0,
        "optional": 1 - field.fill,
        "only_choice": float(alone),
        "link": float(field.is_link),
    }


def _link_features(page: ScoredPage, field: TargetField, location: FieldLocation) -> Features:
    values = evenly(location.values[location.values > 0].tolist(), 5)
    extensions = [extension_of(page.table.texts[value]) for value in values]
    shares = [field.extensions[each] / field.extensions.total() for each in extensions]
    features = {"same_extension": sum(shares) / len(shares)}
    usual, nodes = field.extensions.most_common(1)[0][0], location.nodes[location.nodes >= 0]
    if usual and len(nodes) and not any(shares):
        link = page.index.nodes[nodes[0]]
        described = " ".join(f"{n.attrs} {n.text}" for n in (link, *link.descendants()[:3]))
        features["names_extension"] = float(usual in described.lower())
    if len(nodes) and field.context and not features.get("names_extension"):
        features |= _link_text_features(page, field, nodes)
    return features


def _link_text_features(page: ScoredPage, field: TargetField, nodes: Indexes) -> Features:
    """Whether the link has the text of the field that it lay on, or of one that it did not."""
    target = page.target
    texts = [each for each in target.fields.values() if each.values and not each.spec.attr]
    if carried := [t for t in texts if frozenset((t.name, field.name)) in target.nested]:
        like = max(float(page.measure_of(t, None)[nodes].mean()) for t in carried)
        return {"link_text_unlike": 1 - like}
    if target.main_field.is_link:
        return {}
    return {"link_on_main_field": float(page.measure(target.main_field)[nodes].mean())}


def _single_features(
    page: ScoredPage, field: TargetField, location: FieldLocation, *, near: bool
) -> Features:
    index, key = page.index, page.table.keys[location.values[0]]
    features = {"in_title": float(field.in_title and len(key) > 3 and key in index.title)}
    if page.same_subject:
        digits = DIGITS.findall(key)
        same = near or (digits and any(digits == DIGITS.findall(old) for old in field.keys))
        features["still_same" if same else "changed"] = 1.0
    if location.nodes[0] >= 0:
        node = index.nodes[location.nodes[0]]
        features["margin"] = float(index.margin[node.index])
        features["heading"] = float(node.tag == "h1" == (field.context or node).tag)
        if field.offset is not None:
            moved = (abs(index.offset_of(node)) + NEARBY) / (abs(field.offset) + NEARBY)
            features["moved"] = min(3.0, abs(log(moved)))
    if page.jsonld_values(field):
        features["in_jsonld"] = float(page.in_jsonld(field, location.values).mean())
    return features


def _context_features(
    index: PageIndex, old: NodeContext, new: NodeContext, label: str, *, is_link: bool
) -> Features:
    features = {
        "same_label": label_likeness(old.label, label),
        "other_label": float(bool(old.label and label) and not label_likeness(old.label, label)),
        "same_label_after": label_likeness(old.label_after, new.label_after),
        "same_names": word_likeness(index, old.words, new.words),
        "same_tag": float(old.tag == new.tag),
    }
    if is_link:
        features["same_link_text"] = label_likeness(old.own_text, new.own_text)
    else:
        features["link_change"] = abs(old.linked - new.linked)
        features["cut_from_text"] = float(new.in_text and not old.in_text)
        features["more_pieces"] = min(2.0, max(0.0, log(max(new.runs, 1) / max(old.runs, 1))))
    return features


def label_likeness(old: str, new: str) -> float:
    """1 for equal keys, less where one holds the other or they are spelt alike, else 0."""
    if not old or not new:
        return 0.0
    if old == new:
        return 1.0
    short, long = sorted((old, new), key=len)
    if len(short) >= 4 and short in long and len(long) < 60:
        return 0.5 + 0.4 * len(short) / len(long)
    return fuzz.ratio(old[:80], new[:80], score_cutoff=65) / 100 * 0.8


def word_likeness(index: PageIndex, old: Set[str], new: Set[str]) -> float:
    """A cosine, in which words that the page uses everywhere count for little."""
    shared, before, after = (
        sum(index.rarity(word) ** 2 for word in sorted(words)) for words in (old & new, old, new)
    )
    return float(shared / (before * after) ** 0.5) if shared else 0.0
