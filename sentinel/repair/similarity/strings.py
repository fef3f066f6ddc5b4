"""How much each string on the new page resembles each field's old values."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from urllib.parse import unquote

import numpy as np
from rapidfuzz import fuzz, process

from sentinel.detect.value_types import kind_of
from sentinel.extract.text import match_key
from sentinel.repair.inputs.page_index import Floats, Indexes
from sentinel.repair.inputs.target import Target, TargetField
from sentinel.sampling import evenly
from sentinel.whirl.vectors import best_similarities

MEASURES = (
    "like",
    "known",
    "near",
    "r_like",
    "vocabulary",
    "contrast",
    "other_vocabulary",
    "length",
    "characters",
    "shape",
    "edges",
    "same_kind",
    "other_kind",
    "seen_elsewhere",
)
LIKE, KNOWN, NEAR, R_LIKE = range(4)

BUCKETS = 1 << 15
LONGEST_READ = 160
LONGEST_KEY = 2000
MOST_EXAMPLES = 120
R_LIKE_FLOOR = 0.5  # the paper's epsilon
SURE_MATCH = 0.8
"""The `near` or `r_like` from which a text counts as one of the old values."""
NEAR_FLOOR = 85
"""The edit ratio from which a text is an old value, respelt."""
USUAL_KIND = 0.6
"""The share of old values that makes their kind the field's."""
FORM = {"vocabulary": 0.3, "length": 0.2, "characters": 0.2, "shape": 0.15, "edges": 0.15}
"""The blend by which a new value is like the old ones."""
FLAW = 0.3
"""What the blend loses for another kind, an odd length, or having been outside the data."""
CEILINGS = {"form": 0.9, "same_kind": 0.85, "near": 0.95, "r_like": 0.85, "known": 1.0}
"""`like` is the best of these measures, and only an old value itself is certain."""
START, END = "\x02", "\x03"
UPPER, LOWER, UNCASED, DIGIT, OTHER = range(5)
SIGNS = (" ", ".", ",", "/", "-–—", ":;", "()[]", "$€£¥%", START, END)
CLASS_COUNT = OTHER + 1 + len(SIGNS)


@cache
def _character_tables() -> tuple[Indexes, Indexes]:
    """For each code point: its class, and itself without case or the value of a digit."""
    codes = np.arange(1 << 16, dtype=np.uint32)
    letters = codes.view("U1")
    classes = np.full(len(codes), OTHER, np.intp)
    classes[np.strings.isalpha(letters)] = UNCASED
    classes[np.strings.islower(letters)] = LOWER
    classes[np.strings.isupper(letters)] = UPPER
    classes[np.strings.isnumeric(letters) & (classes != UNCASED)] = DIGIT
    for number, signs in enumerate(SIGNS, OTHER + 1):
        classes[[ord(sign) for sign in signs]] = number
    folded = codes.astype(np.intp)
    for code in np.flatnonzero(classes == UPPER):
        folded[code] = ord(chr(code).lower()[0])
    folded[classes == DIGIT] = ord("0")
    return classes, folded


class CharNgrams:
    """The character trigrams, shapes and lengths of many strings, as flat arrays."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.size = len(texts)
        cut = [t if len(t) <= LONGEST_READ else t[: LONGEST_READ - 20] + t[-20:] for t in texts]
        joined = "".join(f"{START}{text}{END}" for text in cut)
        codes = np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32) & 0xFFFF
        class_of, folded = _character_tables()
        classes = class_of[codes]
        widths = np.array([len(text) + 2 for text in cut], np.intp)
        owner = np.repeat(np.arange(self.size), widths)
        ends = np.cumsum(widths)
        self.first, self.last = classes[ends - widths + 1], classes[ends - 2]
        self.log_length = np.log([len(text) + 1.0 for text in texts])
        self.grams, self.gram_owner = _trigrams(folded[codes], owner)
        repeated = np.concatenate([[False], (classes[1:] == classes[:-1]) & (classes[1:] < DIGIT)])
        self.shapes, self.shape_owner = _trigrams(classes[~repeated], owner[~repeated])
        counts = np.bincount(owner * CLASS_COUNT + classes, minlength=self.size * CLASS_COUNT)
        counts = counts.reshape(self.size, CLASS_COUNT)[:, :-2]
        self.mix = np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
        self._gram_totals = np.maximum(np.bincount(self.gram_owner, minlength=self.size), 1)
        self._shape_totals = np.maximum(np.bincount(self.shape_owner, minlength=self.size), 1)

    def gram_counts(self) -> Indexes:
        return np.bincount(self.grams, minlength=BUCKETS)

    def mean_over_grams(self, weights: Floats) -> Floats:
        return np.bincount(self.gram_owner, weights, self.size) / self._gram_totals

    def mean_over_shapes(self, weights: Floats) -> Floats:
        return np.bincount(self.shape_owner, weights, self.size) / self._shape_totals


def _trigrams(codes: Indexes, owner: Indexes) -> tuple[Indexes, Indexes]:
    within = owner[2:] == owner[:-2]
    hashed = ((codes[:-2] * 1000003 + codes[1:-1]) * 1000003 + codes[2:]) % 2147483629 % BUCKETS
    return hashed[within], owner[2:][within]


class FieldModel:
    """Scores strings against one field's old values."""

    def __init__(self, field: TargetField, background_text: "BackgroundText") -> None:
        self.field = field
        self.background_text = background_text
        self.examples = evenly(list(dict.fromkeys([*field.values, *field.earlier])), MOST_EXAMPLES)
        self.example_keys = [match_key(example) for example in self.examples]
        self.nearest: dict[str, str] = {}
        old = self.old = CharNgrams([_readable(example) for example in self.examples])
        self.counts = old.gram_counts()
        self.shape_counts = np.bincount(old.shapes, minlength=BUCKETS)
        # Few values share few trigrams, so a share is judged against what they share themselves.
        self.usual_vocabulary = old.mean_over_grams((self.counts[old.grams] > 1) * 1.0).mean()
        self.mix = (old.mix**2).mean(axis=0) ** 0.5
        self.usual_mix = min(float((old.mix @ self.mix).mean()), 0.97)
        self.spread = float(old.log_length.std()) + 0.2 + 0.4 / len(self.examples)
        kind, count = Counter(map(kind_of, self.examples)).most_common(1)[0]
        self.kind = kind if count >= USUAL_KIND * len(self.examples) else None

    def measure(self, texts: Sequence[str], keys: Sequence[str], new: CharNgrams) -> Floats:
        """One row a string, one column for each of `MEASURES`."""
        old, counts = self.old, self.counts[new.grams]
        shared = new.mean_over_grams((counts > 0) * 1.0)
        vocabulary = np.minimum(shared / max(self.usual_vocabulary, 0.3), 1.0)
        background = self.background_text.background[new.grams]
        contrast = new.mean_over_grams(np.log(0.5 + 0.5 * counts / len(old.grams) / background))
        other = new.mean_over_grams(((counts == 0) & self.background_text.grams[new.grams]) * 1.0)
        length = np.exp(-0.5 * ((new.log_length - old.log_length.mean()) / self.spread) ** 2)
        characters = np.exp(8 * np.minimum(new.mix @ self.mix - self.usual_mix, 0))
        shape = new.mean_over_shapes((self.shape_counts[new.shapes] > 0) * 1.0)
        edges = (_frequency(old.first)[new.first] + _frequency(old.last)[new.last]) / 2
        kinds = np.array([kind_of(text) for text in texts])
        typed = self.kind in ("date", "amount")
        same_kind = (kinds == self.kind) & typed
        other_kind = (kinds != self.kind) & (self.kind is not None) & (typed | (kinds != "text"))
        known = np.array([key in self.field.keys and key != "" for key in keys])
        seen = np.array([key in self.background_text.keys for key in keys]) & ~known
        near, r_like = self._approximate(texts, keys, known, shared * (length > 0.02))

        columns = [known, near, r_like, vocabulary, np.tanh(contrast), other, length, characters]
        columns += [shape, edges, same_kind, other_kind, seen]
        named = dict(zip(MEASURES[1:], columns, strict=True))
        form = sum(weight * named[name] for name, weight in FORM.items())
        form = form * (1 - FLAW * seen) * (1 - FLAW * other_kind)
        named["form"] = form * (1 - FLAW + FLAW * length**0.25)
        like = np.maximum.reduce([ceiling * named[name] for name, ceiling in CEILINGS.items()])
        return np.column_stack([like, *columns])

    def _approximate(
        self, texts: Sequence[str], keys: Sequence[str], known: Floats, shared: Floats
    ) -> tuple[Floats, Floats]:
        """Near matches by edit distance, and Cohen's R_like score."""
        near, r_like = known * 1.0, known * 1.0
        # Two dates, links or prices that differ in one digit are not nearly the same thing.
        if self.kind not in ("text", None) or self.field.is_link:
            return near, r_like
        # Both comparisons are slow, and cannot succeed where few trigrams are shared.
        familiar = (shared > max(0.35, 0.7 * self.usual_vocabulary)) & (known == 0)
        worth: list[int] = np.flatnonzero(familiar).tolist()
        if worth:
            scores = best_similarities([texts[i][: 4 * LONGEST_READ] for i in worth], self.examples)
            r_like[worth] = np.where(scores >= R_LIKE_FLOOR, scores, 0)
        worth = [i for i in worth if shared[i] > 0.6 and not keys[i].isdigit()]
        if worth:
            ratios = process.cdist(
                [keys[i][:LONGEST_READ] for i in worth],
                [key[:LONGEST_READ] for key in self.example_keys],
                scorer=fuzz.ratio,
                score_cutoff=NEAR_FLOOR,
            )
            near[worth] = ratios.max(axis=1) / 100
        return near, r_like


def _frequency(classes: Indexes) -> Floats:
    counts = np.bincount(classes, minlength=CLASS_COUNT)
    frequency: Floats = np.sqrt(counts / counts.max())
    return frequency


def _readable(text: str) -> str:
    """The text, or a link without its host, which moves more often than its path."""
    return unquote(text.split("/", 3)[-1]) or "/" if kind_of(text) == "link" else text


class BackgroundText:
    """Text that is not the data: the old page's other text, and the new page as a whole."""

    def __init__(self, old_texts: Iterable[str], new: CharNgrams) -> None:
        texts = list(dict.fromkeys(old_texts))
        self.keys = frozenset(map(match_key, texts))
        counts = CharNgrams(texts).gram_counts() if texts else np.zeros(BUCKETS, np.intp)
        self.grams = counts > 0
        both = counts + new.gram_counts() + 0.5
        self.background = both / both.sum()


class ValueTable:
    """Numbers each distinct string, and keeps its measures for every field. 0 is "no value"."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.texts: list[str] = [""]
        self.keys: list[str] = [""]
        self.key_numbers: Indexes = np.zeros(1, np.intp)
        self.log_length: Floats = np.zeros(1)
        self.measures = {name: np.zeros((1, len(MEASURES))) for name in target.fields}
        self.models: dict[str, FieldModel] = {}
        self._numbers = {"": 0}
        self._key_numbers = {"": 0}

    def numbers(self, texts: Iterable[str | None]) -> Indexes:
        known = self._numbers
        before = len(known)
        listed = [text or "" for text in texts]
        numbers = [known.setdefault(text, len(known)) for text in listed]
        if len(known) > before:
            self._measure(list(dict.fromkeys(t for t in listed if known[t] >= before)))
        return np.array(numbers, np.intp)

    def key_number(self, text: str | None) -> int:
        return self._number_of_key(match_key((text or "")[:LONGEST_KEY]))

    def _number_of_key(self, key: str) -> int:
        return self._key_numbers.setdefault(key, len(self._key_numbers))

    def old_value_nearest(self, name: str, number: int) -> str:
        """The key of the field's old value that a string is closest to."""
        key, model = self.keys[number], self.models[name]
        if key in model.field.keys:
            return key
        if key not in model.nearest:
            found = process.extractOne(key, model.example_keys, scorer=fuzz.ratio)
            model.nearest[key] = found[0] if found else key
        return model.nearest[key]

    def _measure(self, texts: list[str]) -> None:
        keys = [match_key(text[:LONGEST_KEY]) for text in texts]
        ngrams = CharNgrams([_readable(text) for text in texts])
        if len(self.texts) == 1:
            background_text = BackgroundText(self.target.other_texts, ngrams)
            self.models = {
                name: FieldModel(field, background_text)
                for name, field in self.target.fields.items()
                if field.values
            }
        self.texts += texts
        self.keys += keys
        numbered = [self._number_of_key(key) for key in keys]
        self.key_numbers = np.concatenate([self.key_numbers, numbered])
        self.log_length = np.concatenate([self.log_length, ngrams.log_length])
        for name, measured in self.measures.items():
            if name in self.models:
                rows = self.models[name].measure(texts, keys, ngrams)
            else:
                # With no example, anything of the length of a name or a sentence may be a value.
                rows = np.zeros((len(texts), len(MEASURES)))
                usual = np.exp(-0.5 * ((ngrams.log_length - 3.9) / 1.5) ** 2)
                rows[:, LIKE] = 0.8 * (1 if self.target.fields[name].is_link else usual)
            self.measures[name] = np.concatenate([measured, rows])
