"""One site as it is at the moment: its entries, its design, and what a person watches on it."""

import random
from datetime import UTC, datetime, timedelta

from sentinel.model import Policy, Rules
from tests.simulator.languages import LANGUAGES, TYPES, random_formats
from tests.simulator.layouts import random_layout
from tests.simulator.subjects import (
    BRANDS,
    DETAIL,
    JOBS,
    KINDS,
    OPTIONAL,
    RANKING,
    RATES,
    SHOP,
    SUBJECTS,
)

START = datetime(2027, 2, 10, tzinfo=UTC)
INTERVAL = timedelta(hours=1)
SHORTEST = 3
CLOSED_JOBS = 5


class Site:
    """Everything about it, now and later, follows from the seed."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.subject = subject = chance.choice(SUBJECTS)
        self.language = chance.choice(list(LANGUAGES))
        self.words = LANGUAGES[self.language]
        self.owner = f"{chance.choice(BRANDS)} {chance.choice(self.words['towns'])}"
        self.home = f"https://www.site{seed}.example/"
        self.now = START
        self.linked = subject in (SHOP, JOBS) or (subject is not DETAIL and chance.random() < 0.3)
        self.pictured = subject in (SHOP, DETAIL) and chance.random() < 0.6
        self.pace = chance.choice([0, 0.02, 0.05, 0.2]) * (subject not in (DETAIL, RATES, RANKING))
        """The share of entries that are replaced between two checks."""

        essential = (subject.title, *subject.watched, *(subject.filter_by or ())[:1])
        columns = [name for name in subject.columns if name in essential or chance.random() < 0.7]
        self.fields = self._choose_fields(columns)
        self.filtered = bool(subject.filter_by) and chance.random() < 0.3
        self.policy = Policy(allow_empty=subject is not DETAIL and chance.random() < 0.3)
        self.typed_dates = any(rules.type == "date" for rules in self.fields.values())
        self.formats = random_formats(chance, self.language, self.typed_dates)
        self.layout = random_layout(chance, subject, self.words, columns)
        self.earlier_layouts = []

        self.menu = self.words["menu"][: chance.randint(4, 8)]
        self.banner = ""
        self.shows_count = subject is not DETAIL and chance.random() < 0.3
        self.extra_class = ""
        self.badges = self.ads = False
        self.closed_first = False
        self.discounts = {}
        """For the id of each entry that is on sale, the share of its price that is left."""

        self._last_id = chance.randrange(1000, 90000)
        self.entries, self.closed, self.related = [], [], []
        self.related = self.new_entries(chance.choice([0, 3, 4]))
        self.closed = self.new_entries(chance.randint(2, CLOSED_JOBS) * (subject is JOBS))
        self.resize(chance.choice([3, 4, 5, 6, 8, 8, 10, 10, 12, 12, 16, 20, 28, 40]))
        detail = self.entries[0]["id"] if subject is DETAIL else ""
        self.url = f"{self.home}{self.language}/{subject.name}/{detail}"

    def _choose_fields(self, columns):
        chance, subject, fields = self.chance, self.subject, {}
        typing = chance.choice([0, 0.7, 1])
        for name in columns:
            if name == subject.title or name in subject.watched or chance.random() < 0.65:
                kind = TYPES.get(KINDS.get(name)) if chance.random() < typing else None
                order = self.words["date_order"][0] if kind == "date" else None
                required = name not in OPTIONAL and chance.random() < 0.1
                fields[name] = Rules(kind, order, required=required)
        for name, shown in (("url", self.linked), ("image", self.pictured)):
            if shown and chance.random() < 0.65:
                fields[name] = Rules()
        return fields

    def say(self, key):
        return self.chance.choice(self.words[key])

    def passes_filter(self, entry):
        if not self.filtered:
            return True
        column, key = self.subject.filter_by
        return entry[column] == self.words[key][0]

    @property
    def wanted(self):
        """The entries that the person's wrapper is meant to give."""
        return [entry for entry in self.entries if self.passes_filter(entry)]

    def new_entries(self, count):
        """Entries whose titles are nowhere on the site."""
        title, made = self.subject.title, []
        taken = {entry[title] for entry in (*self.entries, *self.closed, *self.related)}
        while len(made) < count:
            entry = self._make()
            if entry[title] not in taken:
                taken.add(entry[title])
                self._last_id += self.chance.randint(1, 40)
                made.append(entry | {"id": self._last_id})
        return made

    def _make(self):
        return self.subject.make(self.chance, self.words, self.now.date())

    def resize(self, count):
        count = min(max(count, SHORTEST), self.subject.longest)
        self.entries = self.entries[:count] + self.new_entries(count - len(self.entries))
        self._settle()

    def replace_entries(self, count):
        for _ in range(count):
            gone = self.entries.pop(self.chance.randrange(len(self.entries)))
            if self.subject is JOBS:
                self.closed = [gone, *self.closed][:CLOSED_JOBS]
        self.entries = self.new_entries(count) + self.entries
        self._settle()

    def change_layout(self, layout):
        self.earlier_layouts.append(self.layout)
        self.layout = layout

    def tick(self):
        """Moves on to the next check, with the churn of an ordinary hour."""
        chance = self.chance
        self.now += INTERVAL
        for entry in self.entries:
            if self.subject is RATES or chance.random() < 0.12:
                self.subject.change(entry, self._make(), chance)
        self.replace_entries(sum(chance.random() < self.pace for _ in self.entries))
        if self.related and chance.random() < 0.1:
            self.related = self.related[1:] + self.new_entries(1)

    def _settle(self):
        if self.subject is RANKING:
            self.entries.sort(key=lambda entry: -entry["points"])
            for rank, entry in enumerate(self.entries, 1):
                entry["rank"] = rank
        # A filter or a field that has nothing to show is an event of its own, not churn.
        if self.filtered and len(self.wanted) < 2:
            column, key = self.subject.filter_by
            for entry in self.entries[:2]:
                entry[column] = self.words[key][0]
        wanted = self.wanted
        for name in OPTIONAL:
            while name in self.fields and not any(entry[name] for entry in wanted):
                wanted[0][name] = self._make()[name]
