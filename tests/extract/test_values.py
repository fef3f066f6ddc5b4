"""Numbers, prices, dates and times, as pages write them."""

import pytest

from sentinel.api import SentinelError, extract


def column(cells, lang="", timezone="UTC", **spec):
    items = "".join(f"<li><h3>Entry</h3><div>{cell}</div></li>" for cell in cells)
    wrapper = {"item": "li", "fields": {"name": "h3", "v": {"css": "div", **spec}}}
    page = f'<html lang="{lang}"><ul>{items}</ul>'
    return [record["v"] for record in extract(page, wrapper | {"timezone": timezone})]


def read(cell, **settings):
    """The value, or None where the only value of the column cannot be read."""
    try:
        return column([cell], **settings)[0]
    except SentinelError as error:
        if "cannot be read" not in str(error):
            raise
        return None


@pytest.mark.parametrize(
    ("cell", "price"),
    [
        ("18<sup>75</sup> Lei", 18.75),
        ("<sup>$</sup>18<sup>75</sup>", 18.75),
        ("18 <sup>75</sup> zł", 18.75),
        ("18,<sup>75</sup> €", 18.75),
        ("18<sup>,75</sup> €", 18.75),
        ("18<sup>€75</sup>", 18.75),
        ("18€<sup>75</sup>", 18.75),
        ("18€75", 18.75),
        ("$18⁷⁵", 18.75),
        ("2.499<sup>90</sup> Lei", 2499.9),
        ("$2,499<small>90</small>", 2499.9),
        ('<span class="whole">18</span><span class="price-fraction">75</span>', 18.75),
        ("<b>18</b><i>.</i><b>75</b>", 18.75),
        ("$18.75<sup>1</sup>", 18.75),
        ("18 €/m<sup>2</sup>", 18),
        ("$1<b>8</b>", 18),
        ("$18<sup>1</sup>", None),
        ("<b>18</b><i>75</i> €", None),
        ("$18 75", None),
    ],
)
def test_raised_cents_are_decimals_and_other_parted_digits_are_never_joined(cell, price):
    assert read(cell, type="price") == price


@pytest.mark.parametrize(
    ("cell", "price"),
    [
        ('<span class="offscreen">£7.20</span><span aria-hidden="true">£7.20</span>', 7.2),
        ('<i class="sr-only">7.20</i><i aria-hidden="true">7.20</i>', 7.2),
        ('<i class="a-offscreen">£7.20</i><i aria-hidden="true">£<b>7</b><b>20</b></i>', 7.2),
        ('<i class="sr-only">7 pounds and 20 pence</i><i aria-hidden="true">£7.20</i>', 7.2),
        ('<i class="phone">£7.20</i><i class="desk">£7.20</i>', 7.2),
        ("<i>7,20 €</i><i>7,20 €</i>", 7.2),
        ("55", 55),
        ("4 jars from £7.20", 7.2),
        ("Box of 3, £7.20", 7.2),
        ("7.20 USD (2 jars)", 7.2),
        ("2 for $9", 9),
        ("7,20 € / 250 g", 7.2),
        ("Box of 12: 120 Kč", 120),
        ("£7.20 - £9.00", None),
        ("£7-9", None),
        ("7 to 9 €", None),
        ("<del>£9.00</del> £7.20", 7.2),
        ("<s>17,20 €</s> 7,20 € -58%", 7.2),
        ('<span class="old-price">£9.00</span><span>£7.20</span>', 7.2),
        ("<del>£9.00</del> <ins>£7.20</ins> You save £1.80", 7.2),
        ("<del>£9.00</del> Save £1.80", None),
        ("<del>£9.00</del> 3 left", None),
    ],
)
def test_a_price_among_other_numbers_is_the_one_that_is_paid(cell, price):
    assert read(cell, type="price") == price


def test_a_pattern_still_sees_the_old_price():
    assert read("<del>£9.00</del> £7.20", type="price", regex=r"^\S+") == 9


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("–3.8", -3.8),
        ("—3.8 %", -3.8),
        ("\u200e−3.8", -3.8),
        ("-₹750", -750),
        ("-US$8.00", -8),
        ("- R$ 8,50", -8.5),
        ("CHF -8", -8),
        ("$-8", -8),
        ("Change: -8", -8),
        ("down -8", -8),
        ("(2,468)", -2468),
        ("($2,468.10)", -2468.1),
        ("€ (2,468)", -2468),
        ("(3.8%)", -3.8),
        ("2.468,10-", -2468.1),
        ("8,-", 8),
        ("Tea – $8", 8),
        ("Route-66", 66),
        ("Reviews (31)", 31),
        ("(31 reviews)", 31),
        ("2.5B", 2_500_000_000),
        ("$2.5 million", 2_500_000),
        ("£2.5m", 2_500_000),
        ("$2.5bn", 2_500_000_000),
        ("2,5 Mio. €", 2_500_000),
        ("2,5 млрд", 2_500_000_000),
        ("₹2.5 lakh", 250_000),
        ("2.5万", 25_000),
        ("($2.5M)", -2_500_000),
        ("2.5m", 2.5),
        ("512 MB", 512),
        ("8 Books", 8),
        ("2.5 b", 2_500_000_000),
        ("512 B", 512),
        ("2.5T", None),
        ("-Bs 8", -8),
        ("2 mil", None),
        ("2.5e-3", 0.0025),
        ("12,34,567", 1_234_567),
        ("1'234.50", 1234.5),
        ("1 234 567,5", 1_234_567.5),
        ("١٢٫٥", 12.5),
        ("25.11.2026", None),
        ("2.14.1", None),
        ("10.0.0.12", None),
        ("10<sup>6</sup>", None),
        ("10<sup>12</sup>", None),
        ("10⁶", None),
        ("2,468<sup>[3]</sup>", 2468),
        ("2,468<sup><a>[3]</a></sup>", 2468),
        ('<span style="display: none">002468</span>2,468', 2468),
    ],
)
def test_a_number_keeps_its_sign_and_its_magnitude(cell, number):
    assert read(cell, type="number") == number


def test_the_column_tells_a_loss_in_brackets_from_a_count():
    assert column(["(31)", "40"], type="number") == [-31, 40]
    assert column(["(31)", "(1964)"], type="number") == [31, 1964]
    with pytest.raises(SentinelError, match="a count or a loss"):
        column(["(31)", "(2,468)"], type="number")


@pytest.mark.parametrize("cell", ["05 06 2027", "05_06_2027", "Fri 05·06·2027 10:30", "05/06 2027"])
def test_any_signs_between_day_and_month_leave_their_order_open(cell):
    with pytest.raises(SentinelError, match="date_order"):
        column([cell], type="date")
    assert read(cell, type="date", date_order="DMY") == "2027-06-05"
    assert column([cell, "06 25 2027"], type="date")[0] == "2027-05-06"


@pytest.mark.parametrize(
    ("cell", "lang", "day"),
    [
        ("7. listopada 2026.", "hr", "2026-10-07"),
        ("7 listopada 2026", "pl-PL", "2026-11-07"),
        ("7 listopada 2026", "", None),
        ("7 out 2026", "", "2026-10-07"),
        ("7 août 2026", "", "2026-08-07"),
        ("7. März 2026", "en", "2026-03-07"),
        ("March 7, 2026", "hr", "2026-03-07"),
        ("March 3, 2026 at 3 pm", "", "2026-03-03"),
        ("29 กุมภาพันธ์ 2567", "", "2024-02-29"),
        ("21 มี.ค. 2569", "th", "2026-03-21"),
        ("21/04/2569", "th", "2026-04-21"),
        ("21/04/69", "th", None),
        ("21/04/2569", "", None),
        ("1405/01/15", "fa", None),
        ("15 March 5786", "", None),
        ("令和8年4月21日", "ja", "2026-04-21"),
        ("民國115年4月21日", "zh", "2026-04-21"),
        ("29 May 1453", "en", "1453-05-29"),
        ("1 3/4", "", None),
        ("20260421", "", "2026-04-21"),
        ("1776772800", "", "2026-04-21"),
        ("1776772800000", "", "2026-04-21"),
        ("5551234567", "", None),
        ('<span style="display:none">(1990-01-02)</span>2 January 1990', "", "1990-01-02"),
        ("<del>1 May 2026</del> 8 May 2026", "", "2026-05-08"),
    ],
)
def test_a_date_is_read_in_the_pages_language_and_calendar(cell, lang, day):
    assert read(cell, lang=lang, type="date") == day


def test_the_nearest_declared_language_counts():
    page = '<html lang="pl"><div lang="hr"><p>7. listopada 2026.'
    assert extract(page, {"item": "p", "fields": {"d": {"type": "date"}}}) == [{"d": "2026-10-07"}]


def test_the_sites_country_tells_the_language():
    wrapper = {"item": "p", "fields": {"day": {"type": "date"}}}
    assert extract("<p>7 listopada 2026", wrapper, url="https://example.pl/") == [
        {"day": "2026-11-07"}
    ]


def test_another_month_in_the_column_tells_the_language():
    cells = ["7 listopada 2026", "7 grudnia 2026"]
    assert column(cells, type="date") == ["2026-11-07", "2026-12-07"]


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2026-07-14T18:30:00Z", "2026-07-14T18:30:00+00:00"),
        ("2026-07-14T18:30:00-07:00", "2026-07-14T18:30:00-07:00"),
        ("2026-07-14 18:30:00-07:00", "2026-07-14T18:30:00-07:00"),
        ("2026-07-14 18:30:00 +0530", "2026-07-14T18:30:00+05:30"),
        ("2026-07-14 18:30", "2026-07-14T18:30:00-05:00"),
        ("20260114T183000", "2026-01-14T18:30:00-06:00"),
        ("Tue, 14 Jul 2026 18:30:05 +0200", "2026-07-14T18:30:05+02:00"),
        ("Tue, 14 Jul 2026 18:30:05 GMT", "2026-07-14T18:30:05+00:00"),
        ("Tuesday, July 14, 2026 at 6:30 p.m.", "2026-07-14T18:30:00-05:00"),
        ("6pm on July 14, 2026", "2026-07-14T18:00:00-05:00"),
        ("7/14/2026 12:15 AM", "2026-07-14T00:15:00-05:00"),
        ("July 14, 2026 - 6:30 PM ET", "2026-07-14T18:30:00-04:00"),
        ("January 14, 2026 6:30 PM CST", "2026-01-14T18:30:00-06:00"),
        ("July 14, 2026, noon PDT", "2026-07-14T12:00:00-07:00"),
        ("14.07.2026, 18.30 Uhr", "2026-07-14T18:30:00-05:00"),
        ("14 juillet 2026 à 18h30", "2026-07-14T18:30:00-05:00"),
        ("2026年7月14日 午後6時30分", "2026-07-14T18:30:00-05:00"),
        ("July 14, 2026", "2026-07-14T00:00:00-05:00"),
        ("1784053800", "2026-07-14T13:30:00-05:00"),
        ("November 1, 2026 1:30 AM CDT", "2026-11-01T01:30:00-05:00"),
        ("November 1, 2026 1:30 AM", None),
        ("March 8, 2026 2:30 AM", None),
        ("July 14, 2026 6:30 PM IST", None),
        ("July 14, 2026 6-8 pm", None),
        ("2026-07-14 09:00-11:00", None),
        ("July 14, 2026 1830", None),
        ("6:30 PM", None),
    ],
)
def test_a_time_has_its_own_offset_or_that_of_the_source(cell, moment):
    assert read(cell, timezone="America/Chicago", type="datetime") == moment


def test_a_time_has_the_same_doubt_about_day_and_month_as_a_date():
    with pytest.raises(SentinelError, match="date_order"):
        column(["05/06/2027 09:00"], type="datetime")
    assert read("05/06/2027 09:00", type="datetime", date_order="DMY").startswith("2027-06-05T09")
