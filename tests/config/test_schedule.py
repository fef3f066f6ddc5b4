from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from sentinel.config import Source

BERLIN = ZoneInfo("Europe/Berlin")
START = datetime(2027, 1, 1, 12, 10, tzinfo=UTC)


def schedule(name="tea", **settings):
    return Source(name=name, url="https://shop.example", examples=["a"], **settings).schedule


def runs(plan, start, count, lateness=timedelta(seconds=2)):
    times = [plan.next_after(start)]
    while len(times) < count:
        times.append(plan.next_after(times[-1] + lateness))
    return times


def test_late_checks_do_not_make_an_interval_drift():
    times = runs(schedule(every="15m"), START, 50)
    assert {later - earlier for earlier, later in pairwise(times)} == {timedelta(minutes=15)}


def test_sources_that_start_together_are_spread_over_their_interval():
    minutes = {schedule(f"s{n}", every="1h").next_after(START).minute for n in range(600)}
    assert len(minutes) == 60


def test_no_jitter_means_on_the_dot():
    assert schedule(every="1h", jitter="0s").next_after(START) == START.replace(hour=13, minute=0)


def test_jitter_delays_cron_and_skips_no_run():
    times = runs(schedule(cron="0 3 * * *", jitter="10m"), START, 3)
    assert [(time.day, time.hour) for time in times] == [(2, 3), (3, 3), (4, 3)]
    assert timedelta() < times[0] - datetime(2027, 1, 2, 3, tzinfo=UTC) < timedelta(minutes=10)


@pytest.mark.parametrize(("month", "day"), [(3, 28), (10, 31)])
def test_cron_runs_once_on_the_day_the_clocks_change(month, day):
    change = datetime(2027, month, day, tzinfo=UTC)
    plan = schedule(cron="30 2 * * *", timezone="Europe/Berlin")
    days = [time.astimezone(BERLIN).date() for time in runs(plan, change - timedelta(hours=30), 3)]
    assert days == [change.date() + timedelta(days=n) for n in (-1, 0, 1)]


def test_a_check_in_the_repeated_hour_is_not_followed_by_a_second_run():
    second_pass = datetime(2027, 10, 31, 2, 10, tzinfo=BERLIN, fold=1).astimezone(UTC)
    due = schedule(cron="30 2 * * *", timezone="Europe/Berlin").next_after(second_pass)
    assert due == datetime(2027, 11, 1, 2, 30, tzinfo=BERLIN)


@pytest.mark.parametrize("weekday", ["0", "7", "SUN"])
def test_sunday_is_as_in_crontab(weekday):
    assert schedule(cron=f"0 0 * * {weekday}").next_after(START).strftime("%a") == "Sun"


@pytest.mark.parametrize("cron", ["* * * * * *", "0 3 * * * 2027", "0 0 3 * * ? *", "0 3 * *"])
def test_cron_has_five_fields(cron):
    with pytest.raises(ValueError, match=f"five fields are needed, and it has {len(cron.split())}"):
        schedule(cron=cron)
