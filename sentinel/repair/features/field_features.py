"""The features of one location for one field. features.toml says what each means."""

from collections.abc import Set
from math import log
from os.path import commonprefix

import numpy as np
from rapidfuzz import fuzz

from sentinel.detect.value_types import DIGITS, extension_of
from sentinel.repair.features.weights import Features
from sentinel.repair.inputs.page_index import PageIndex
from sentinel.repair.inputs.target import NodeContext, TargetField
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage
from sentinel.repair.similarity.strings import LIKE, MEASURES
from sentinel.sampling import evenly

UNLIKE = 0.42
"""The likeness under which a value counts as an outlier."""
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
    features["emptier"], features["fuller"] = max(0.0, -gap), max(0.0, gap)
    if len(filled) > 1:
        distinct = len(set(table.key_numbers[filled].tolist())) / len(filled)
        if distinct > 0.5 and field.values and not field.is_link:
            texts = [table.texts[value] for value in filled[:: len(filled) // 6 + 1]]
            word = commonprefix(texts).rpartition(" ")[0]
            features["glued"] = float(len(word) > 2 and not field.values[0].startswith(word))
        features["repetitive"] = max(0.0, field.distinct - distinct)
        features["varied"] = max(0.0, distinct - field.distinct)
    if model := table.models.get(field.name):
        longer = float(table.log_length[filled].mean() - model.old.log_length.mean())
        features["longer"], features["shorter"] = min(2, max(0, longer)), min(2, max(0, -longer))
    return features


def location_features(
    page: ScoredPage, field: TargetField, location: FieldLocation, *, alone: bool
) -> Features:
    """What the values say, and what their place in the page adds."""
    index = page.index
    features = value_features(page, field, location)
    spec, was = location.spec, field.spec
    features["bias"] = 1.0
    features["kept"] = float(location.kept)
    features["only_choice"] = float(alone)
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
    if field.is_link and field.values:
        features |= _link_features(page, field, location)
    if page.target.one_record:
        features |= _single_features(page, field, location, near=features["near"] > 0)
    return features


def _link_features(page: ScoredPage, field: TargetField, location: FieldLocation) -> Features:
    values = evenly(location.values[location.values > 0].tolist(), 5)
    extensions = [extension_of(page.table.texts[value]) for value in values]
    shares = [field.extensions[each] / field.extensions.total() for each in extensions]
    features = {"same_extension": sum(shares) / len(shares), "link": 1.0}
    usual, nodes = field.extensions.most_common(1)[0][0], location.nodes[location.nodes >= 0]
    if usual and len(nodes) and not any(shares):
        link = page.index.nodes[nodes[0]]
        described = " ".join(f"{n.attrs} {n.text}" for n in (link, *link.descendants()[:3]))
        features["names_extension"] = float(usual in described.lower())
    return features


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
