import pytest

from lifestore import InputError, LimitError, format_number, parse_duration, parse_number, parse_size


@pytest.mark.parametrize(
    "text", ["1000000", "1,000,000", "1_000_000", "1e6", "10^6", "1000^2", "0.001e9", "+1E+6"]
)
def test_spellings_of_a_million(text):
    assert parse_number(text) == 10**6


def test_numbers_are_exact():
    assert parse_number("2.5e9") == 2_500_000_000
    assert parse_number("1e23") == 10**23
    assert parse_number("-2^40") == -(2**40)
    assert parse_number("10^300") == parse_number("1e300") == 10**300
    assert parse_number("0e999999999999") == 0


@pytest.mark.parametrize(
    "text", ["", "1.5", "1,00", "1e-3", "2.55e1", "ten", "0x10", "1__0", "٣", "2^", "nan"]
)
def test_what_is_no_whole_number(text):
    with pytest.raises(InputError):
        parse_number(text)


@pytest.mark.parametrize(
    "text", ["1e301", "10^301", "9^999999999999", "1e999999999999", "9" * 5000, "1.1e300"]
)
def test_numbers_past_the_limit(text):
    with pytest.raises(LimitError, match=r"10\^300"):
        parse_number(text)


def test_sizes_and_durations():
    assert [parse_size(text) for text in ("0", "200M", "1.5g", "64KiB", "7 MB")] == [
        0,
        200 << 20,
        3 << 29,
        65536,
        7 << 20,
    ]
    assert [parse_duration(text) for text in ("now", "0.5", "15m", "30d")] == [0, 0.5, 900, 30 * 86400]
    for parse in (parse_size, parse_duration):
        with pytest.raises(InputError):
            parse("-1")


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (0, "0"),
        (10**24 - 1, "999,999,999,999,999,999,999,999"),
        (10**24, "10^24"),
        (-(10**300), "-10^300"),
        (25 * 10**39, "2.5e40"),
        (7 * 10**39, "7e39"),
        (10**299 // 3, "about 3.333e298"),
    ],
)
def test_a_long_number_is_shortened_and_reads_back_unless_it_says_about(number, text):
    assert format_number(number) == text
    assert text.startswith("about") or parse_number(text) == number
