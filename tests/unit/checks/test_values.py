from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agency.checks.habits import Habits
from agency.checks.values import Quote


@pytest.mark.parametrize(
    ("value", "quote", "original"),
    [
        ("1200000", "It cost $1.2 million in all.", "$1.2 million"),
        ("1200000", "合同金额为120万元。", "120万元"),
        ("1200000", "人民币壹佰贰拾万元整", "壹佰贰拾万元"),
        ("2024", "于二〇二四年成立", "二〇二四"),
        ("2024", "Signed on 5 March 2024.", "5 March 2024"),
        ("1234.56", "Summe: 1.234,56 €", "1.234,56 €"),
        ("1200", "Miete 1.200 €, Porto 4,50 €", "1.200 €"),
        ("-500", "| Net income | (500) |", "(500)"),
        ("-500", "Balance: -$500", "-$500"),
        ("30", "within (30) days", "(30)"),
        ("12", "a rise of 12%", "12%"),
        ("0.12", "增长百分之十二", "百分之十二"),
        ("42", "Order 0042", "0042"),
        ("25", "twenty-five crates", "twenty-five"),
        ("12345678901234567", "No. 12345678901234567", "12345678901234567"),
        ("1200000", "It cost about 1,234,567.", ""),
        ("1.2", "It cost $1.2 million.", ""),
        ("500", "| Net income | (500) |", ""),
        ("500", "Balance: -500", ""),
        ("-500", "Balance: 500", ""),
        ("1.2", "Miete 1.200 €, Porto 4,50 €", ""),
        ("5", "Signed on 5 March 2024.", ""),
        ("1", "项目一：统一编号 91MA001X", ""),
        ("1", "It was paid at once.", ""),
        ("1", "It has 1M users.", ""),
        ("1000000", "It has 1M users.", "1M"),
        ("200", "It has 1,200 rooms.", ""),
    ],
)
def test_numbers_are_exact(value, quote, original):
    finding = Quote(quote).number(Decimal(value))
    assert (finding.verdict, finding.original) == ("found" if original else "not_found", original)


def test_a_point_that_nothing_explains_is_ambiguous():
    assert Quote("Total 1.200").number(Decimal(1200)).verdict == "ambiguous"
    assert Quote("Total 1.200", Habits(language="de")).number(Decimal(1200)).verdict == "found"
    assert not Quote("Total 1.200", Habits(language="en")).number(Decimal(1200))


def test_a_header_lends_its_scale_only_to_a_number_that_has_none():
    scale = Quote("单位：万元").scale
    assert Quote("| 收入 | 120 |").number(Decimal(1_200_000), scale).original == "120"
    assert not Quote("| 增长 | 120% |").number(Decimal(1_200_000), scale)


@pytest.mark.parametrize(
    ("quote", "elsewhere", "verdict"),
    [
        ("Created: 03-Apr-2024", "", "found"),
        ("on the 3rd day of April, 2024", "", "found"),
        ("二〇二四年四月三日", "", "found"),
        ("2024年3月1日至4月3日", "", "found"),
        ("Dated 03/04/2024", "", "ambiguous"),
        ("Dated 03/04/2024", "Due 25/04/2024", "found"),
        ("Dated 03/04/2024", "Due 04/25/2024", "not_found"),
        ("Dated 03/04/2024", "25/04/2024 and 04/25/2024", "ambiguous"),
        ("April 2024", "", "not_found"),
        ("3 April 2023, and 2024", "", "not_found"),
    ],
)
def test_dates(quote, elsewhere, verdict):
    assert Quote(quote, Habits(f"{quote} {elsewhere}")).day(date(2024, 4, 3)).verdict == verdict


def test_a_time_must_stand_beside_its_date():
    quote = Quote("Sent on 3 April 2024 at 2:30 pm")
    assert quote.moment(datetime(2024, 4, 3, 14, 30))
    assert not quote.moment(datetime(2024, 4, 3, 14, 45))


@pytest.mark.parametrize(
    ("value", "quote", "original"),
    [
        ("Acme Tools Ltd", "Sold by ACME\n  TOOLS LTD.", "ACME TOOLS LTD"),
        ("00123", "No. 00123.", "00123"),
        ("台湾电力", "由臺灣 電力承建", "臺灣 電力"),
        ("DE8937040044", "IBAN DE89 3704 0044", "DE89 3704 0044"),
        ("123", "No. 00123.", ""),
        ("3.1", "Python 3.10", ""),
        ("3", "Python 3.10", ""),
        ("Ann", "Anna signed", ""),
        ("12", "| 1 2 |", ""),
    ],
)
def test_texts(value, quote, original):
    assert Quote(quote).text(value).original == original


@given(st.integers(100, 10**14), st.sampled_from([",.", ".,", " ,", "'."]))
def test_an_amount_is_found_in_any_grouping_and_its_neighbour_is_not(cents, marks):
    value = Decimal(cents) / 100
    written = f"{value:,.2f}".translate(str.maketrans(",.", marks))
    quote = Quote(f"Total: {written} EUR")
    assert quote.number(value).original == f"{written} EUR"
    assert not quote.number(value + Decimal("0.01"))


@given(st.text("0123456789.,/-()% 年月日万亿二〇十点Mayİßé$\n", max_size=30))
def test_whatever_is_read_from_a_text_is_found_in_it(text):
    quote = Quote(text)
    assert all(map(quote.number, quote.numbers())) and all(map(quote.day, quote.days()))
    assert quote.text(text) or not text.strip()
