"""What the sites list: each subject's columns, and how its entries are made and change."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

BRANDS = ["Alvo", "Brixen", "Corda", "Dunlin", "Esker", "Fennix", "Halden", "Kivo", "Norra"]
MODELS = ["Aria", "Basic", "Classic", "Duo", "Eco", "Flex", "Go", "Mini", "Nova", "Pro", "Urban"]
CODES = """AED AUD BGN BRL CAD CHF CNY CZK DKK EGP HKD HUF ILS INR ISK KRW KZT MAD MXN MYR NOK NZD
PHP QAR RON RSD SAR SEK SGD THB TRY TWD UAH ZAR""".split()  # noqa: SIM905

KINDS = {
    **dict.fromkeys(["price", "shipping", "pay"], "money"),
    **dict.fromkeys(["buy", "sell", "mid"], "rate"),
    **dict.fromkeys(["rank", "played", "points", "goals", "platform"], "count"),
    **dict.fromkeys(["released", "day", "tickets", "posted", "deadline"], "date"),
    "weight": "mass",
}
"""The kind of each column that is not plain text."""
OPTIONAL = ("note", "platform", "pay")
"""Columns that only some entries fill."""


@dataclass(frozen=True)
class Subject:
    name: str
    columns: tuple[str, ...]
    """The first is the title, which no two entries share."""
    watched: tuple[str, ...]
    """Those that every person's wrapper has, beside the title."""
    spare: str
    """A column that the site may add later. Its values look like those of `watched[0]`."""
    make: Callable
    change: Callable
    longest: int = 40
    needs_labels: bool = True
    """Whether some columns look alike, so that a page without labels would be unfair."""
    filter_by: tuple[str, str] | None = None
    """The column that a person may filter by, and the key of its words. The first is wanted."""

    @property
    def title(self):
        return self.columns[0]


def _days_from(today, chance, first, last):
    return today + timedelta(days=chance.randint(first, last))


def _product(chance, words, today):
    pick = chance.choice
    return {
        "name": f"{pick(MODELS)} {pick(words['goods'])}, {pick(words['colours'])}",
        "brand": pick(BRANDS),
        "sku": f"{pick('ABKMT')}{pick('LRSX')}-{chance.randrange(10000, 99999)}",
        "price": int(chance.lognormvariate(3.7, 0.8)) + pick([4.99, 4.5, 5]),
        "stock": pick(words["stocks"]),
        "weight": chance.randrange(120, 990, 10),
        "released": _days_from(today, chance, -30, 0),
        "note": pick([*words["notes"], None, None]),
        "shipping": pick([3.9, 4.9, 6.5, 12, 19.9]),
    }


def _reprice(entry, fresh, chance):
    if chance.random() < 0.6:
        entry["price"] = round(entry["price"] * chance.uniform(0.92, 1.09), 1) + 0.09
    else:
        entry["stock"] = fresh["stock"]


def _rate(chance, words, today):
    code = chance.choice(CODES)
    mid = 0.2 + sum(ord(letter) * 7**place for place, letter in enumerate(code)) % 97 / 11
    return {"currency": code, "buy": mid * 0.98, "sell": mid * 1.02, "mid": mid}


def _move_rate(entry, fresh, chance):
    factor = chance.uniform(0.995, 1.005)
    entry.update({name: entry[name] * factor for name in ("buy", "sell", "mid")})


def _clock(minutes):
    return f"{minutes // 60:02}:{minutes % 60:02}"


def _train(chance, words, today):
    # Most trains leave the hub on one day and return on the next, which looks like a swap.
    hub, *others = words["towns"]
    ends = chance.sample(others, 3)
    if chance.random() < 0.8:
        ends[today.toordinal() % 2] = hub
    leaves = chance.randrange(300, 1200)
    return {
        "train": f"{chance.choice(['IC', 'RE', 'EC', 'R'])} {chance.randrange(100, 9999)}",
        **dict(zip(("origin", "destination", "via"), ends, strict=True)),
        "departs": _clock(leaves),
        "arrives": _clock(leaves + chance.randrange(25, 230)),
        "platform": chance.choice([None, *range(1, 6)]),
    }


def _club(chance, words):
    return f"{chance.choice(words['towns'])} {chance.choice(words['clubs'])}"


def _standing(chance, words, today):
    return {
        "team": _club(chance, words),
        "rank": 0,
        "played": chance.randint(18, 20),
        "points": chance.randint(8, 50),
        "goals": chance.randint(10, 55),
    }


def _play(entry, fresh, chance):
    entry["played"] += 1
    entry["points"] += chance.choice([0, 1, 3])
    entry["goals"] += chance.randrange(4)


def _fixture(chance, words, today):
    hosts, guests = chance.sample(words["towns"], 2)
    return {
        "match": f"L{chance.randint(1, 3)}-{chance.randrange(100, 999)}",
        "day": _days_from(today, chance, 8, 30),
        "kickoff": _clock(chance.randrange(720, 1260, 30)),
        "hosts": f"{hosts} {chance.choice(words['clubs'])}",
        "guests": f"{guests} {chance.choice(words['clubs'])}",
        "tickets": _days_from(today, chance, -5, 7),
    }


def _job(chance, words, today):
    pick = chance.choice
    return {
        "role": f"{pick(words['roles'])} ({pick(words['terms'])})",
        "department": pick(words["departments"]),
        "city": pick(words["towns"]),
        "posted": _days_from(today, chance, -20, 0),
        "pay": pick([None, None, 16.5, 19, 22.75, 28, 35.5]),
        "deadline": _days_from(today, chance, 5, 30),
    }


def _renew(column):
    return lambda entry, fresh, chance: entry.update({column: fresh[column]})


SHOP = Subject(
    "shop",
    ("name", "brand", "price", "stock", "weight", "note"),
    ("price",),
    "shipping",
    _product,
    _reprice,
    needs_labels=False,
    filter_by=("stock", "stocks"),
)
DETAIL = Subject(
    "detail",
    ("name", "sku", "brand", "price", "stock", "weight", "released", "note"),
    ("price",),
    "shipping",
    _product,
    _reprice,
    longest=1,
)
RATES = Subject("rates", ("currency", "buy", "sell"), ("buy", "sell"), "mid", _rate, _move_rate, 20)
TIMETABLE = Subject(
    "timetable",
    ("train", "origin", "destination", "departs", "arrives", "platform"),
    ("origin", "destination"),
    "via",
    _train,
    _renew("platform"),
)
RANKING = Subject(
    "ranking", ("team", "rank", "played", "points"), ("points",), "goals", _standing, _play, 24
)
FIXTURES = Subject(
    "fixtures",
    ("match", "day", "kickoff", "hosts", "guests"),
    ("day", "hosts", "guests"),
    "tickets",
    _fixture,
    _renew("kickoff"),
)
JOBS = Subject(
    "jobs",
    ("role", "department", "city", "posted", "pay"),
    ("posted",),
    "deadline",
    _job,
    _renew("posted"),
    longest=20,
    needs_labels=False,
    filter_by=("department", "departments"),
)
SUBJECTS = (SHOP, SHOP, SHOP, DETAIL, DETAIL, JOBS, JOBS, RATES, TIMETABLE, RANKING, FIXTURES)
"""Each as often as its share of the sites."""
