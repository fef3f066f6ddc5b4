"""Each language's words, and the ways in which a site writes numbers, money and dates."""

import tomllib
from dataclasses import dataclass
from datetime import date
from pathlib import Path

WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
LANGUAGES = {
    code: {key: texts[place].split("|") for key, texts in WORDS.items()}
    for place, code in enumerate(WORDS["language"])
}
"""For each language, the choices under each key of words.toml."""

CURRENCIES = {  # the pattern, the worth of a dollar, the decimal places
    "USD": ("${}", 1, 2),
    "GBP": ("£{}", 0.79, 2),
    "EUR": ("{} €", 0.92, 2),
    "PLN": ("{} zł", 4, 2),
    "RUB": ("{} ₽", 90, 2),
    "JPY": ("{}円", 150, 0),
}
ISO_DATE = "{y}-{m:02}-{d:02}"
TYPES = {"money": "price", "rate": "number", "count": "number", "mass": "number", "date": "date"}
"""The field type that a person would give each kind of value."""
SAMPLES = {"money": 1234.5, "rate": 1.5, "mass": 450, "date": date(2027, 1, 2)}


@dataclass(frozen=True)
class Formats:
    """How a site writes its values. Money is kept in dollars, and mass in grams."""

    language: str
    currency: str
    decimal: str
    thousands: str
    date_pattern: str
    kilograms: bool = False

    def write(self, kind, value):
        """The text on the page, and the value that a typed field publishes for it."""
        words = LANGUAGES[self.language]
        if kind == "money":
            pattern, worth, places = CURRENCIES[self.currency]
            amount = round(value * worth, places)
            return pattern.format(self._number(amount, places)), amount
        if kind == "rate":
            return self._number(round(value, 4), 4), round(value, 4)
        if kind == "mass":
            amount, places = (value / 1000, 2) if self.kilograms else (value, 0)
            return f"{self._number(amount, places)} {words['units'][self.kilograms]}", amount
        if kind == "date":
            month = words["months"][value.month - 1]
            text = self.date_pattern.format(y=value.year, m=value.month, d=value.day, month=month)
            return text, value.isoformat()
        return str(value), value

    def unit(self, kind):
        """What a typed field drops from the text, although its value depends on it."""
        return {"money": self.currency, "mass": "kg" if self.kilograms else "g"}.get(kind)

    def sample(self, kind):
        """A text that changes whenever the format of this kind does."""
        return self.write(kind, SAMPLES[kind])[0] if kind in SAMPLES else None

    def _number(self, amount, places):
        signs = {ord(","): self.thousands, ord("."): self.decimal}
        return f"{amount:,.{places}f}".translate(signs)


def date_patterns(language, typed):
    """Typed dates name their month in English only, since other names are slow to parse."""
    patterns = [*LANGUAGES[language]["date_patterns"], ISO_DATE]
    return [each for each in patterns if "{month}" not in each or not typed or language == "en"]


def random_formats(chance, language, typed_dates):
    words = LANGUAGES[language]
    currency = chance.choice(words["currencies"])
    pattern = chance.choice(date_patterns(language, typed_dates))
    return Formats(language, currency, words["decimal"][0], words["thousands"][0], pattern)
