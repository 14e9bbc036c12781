from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.corpus.dates import read_date
from mean_ray.explain.report.dates import Calendar

days = st.dates(date(1990, 1, 1), date(2024, 12, 31))


def timeline_of(*texts):
    calendar = Calendar()
    for text in texts:
        calendar.add(text, "left")
    return calendar.timeline()


def counts_of(timeline):
    return {period: labels.total() for period, labels in timeline.periods.items()}


@given(days)
@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y%m%d",
        "%Y-%m-%dT23:59:59-08:00",
        "%Y-%m-%d 00:00:00",
        "%B %d, %Y",
        "%A, %b. %dth, %Y at 9:30 PM",
        "%a, %d %b %Y 10:00:00 GMT",
        "%d-%b-%y",
    ],
)
def test_a_plain_date_has_one_meaning(form, day):
    assert read_date(day.strftime(form)) == (day, day)


@given(st.lists(days, max_size=8))
@pytest.mark.parametrize("form", ["{0.month}/{0.day}/{0:%y}", "{0:%d.%m.%Y}", "{0:%d/%m/%y} 9:05"])
def test_one_telling_date_settles_the_column(form, others):
    column = [*others, date(2020, 3, 25)]
    timeline = timeline_of(*map(form.format, column))
    assert timeline.periods == timeline_of(*map(date.isoformat, column)).periods
    assert timeline.order == ("month/day/year" if "month" in form else "day/month/year")


def test_an_ambiguous_date_is_left_out_unless_both_meanings_agree():
    by_month = timeline_of("3/4/20", "5/6/20", "7/7/20")
    assert (counts_of(by_month), by_month.ambiguous, by_month.order) == ({"2020-07": 1}, 2, None)
    assert counts_of(timeline_of("3/4/12", "5/6/20")) == {"2012": 1, "2020": 1}


def test_a_column_in_both_orders_settles_nothing():
    timeline = timeline_of("13/1/20", "6/14/20", "3/4/20")
    assert (counts_of(timeline), timeline.ambiguous) == ({"2020-01": 1, "2020-06": 1}, 1)


def test_missing_and_unusable_dates_are_counted():
    unusable = ["yesterday", "2020-02-30", "0001-01-01", "2999-01-01", "2020", "438", "13/13/20"]
    timeline = timeline_of(None, "", " ", *unusable)
    assert (timeline.missing, timeline.unreadable, timeline.periods) == (3, len(unusable), {})


@pytest.mark.parametrize(
    ("last", "unit"), [("2020-01-20", "day"), ("2022-06-01", "month"), ("2024-01-01", "year")]
)
def test_the_span_picks_the_unit(last, unit):
    assert timeline_of("2020-01-01", last).unit == unit


def test_a_stray_date_neither_picks_the_unit_nor_stretches_the_plot():
    timeline = timeline_of("1970-01-01", *["2020-11-05", "2021-01-05"] * 100)
    assert timeline.with_gaps() == ["1970-01", None, "2020-11", "2020-12", "2021-01"]
