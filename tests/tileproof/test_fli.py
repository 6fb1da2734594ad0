import json
from decimal import Context

import pytest

from concrete.errors import InputError
from tileproof.reports.fli import describe


@pytest.mark.parametrize(
    ("value", "letter", "index", "negated"),
    [
        ("1", "s", 16, None),
        ("-1.0", "d", 0, None),
        ("+.25", "q", 8, None),
        ("-2", "s", None, 20),
        ("3.5", "s", None, None),
        ("-0", "s", None, None),
        ("0e999999999999", "h", None, None),
        ("min", "q", 1, None),
        ("-min", "h", None, 1),
        ("INF", "h", 30, None),
        ("-nan", "d", None, 31),
        ("0x0200", "h", 3, None),
        ("1.52587890625E-05", "h", 2, None),
        ("6.103515625e-5", "h", 1, None),
        ("65536", "s", 29, None),
        ("0x7fc00001", "s", None, None),
        ("0xffffffff3f800000", "d", None, None),
        pytest.param("1" + "0" * 9000 + "e-9000", "s", 16, None, id="many-digits"),
        pytest.param(str(Context(prec=20000).power(2, -16382)), "q", 1, None, id="quad-min-in-full"),
    ],
)
def test_exact_values(value, letter, index, negated):
    report = json.loads(json.dumps(describe(value, letter).to_json()))
    assert (report["exact"], report["index"], report["negated_index"]) == (True, index, negated)


@pytest.mark.parametrize(
    ("value", "letter", "nearest"),
    [
        ("0.1", "s", "0x3dcccccd"),
        ("1.00000000000000000001", "d", "0x3ff0000000000000"),
        ("65536", "h", "0x7c00"),
        ("1e999999999999999999999", "s", "0x7f800000"),
        ("-1e-999999999999999999999", "s", "0x80000000"),
        pytest.param("1e" + "9" * 9000, "h", "0x7c00", id="long-exponent"),
    ],
)
def test_inexact_decimals_are_said_to_be_so(value, letter, nearest):
    report = describe(value, letter)
    found = report.to_json()
    assert (found["exact"], found["index"], found["negated_index"]) == (False, None, None)
    assert found["nearest"]["bits"] == nearest
    assert "cannot hold" in report.text()


def test_text_shows_the_instructions():
    assert describe("-2", "s").text().splitlines() == [
        "-2 is 0xc0000000 in binary32. FLI and then FNEG load that, from entry 20:",
        "    fli.s fa0, 2.0    # 0xf01a0553",
        "    fneg.s fa0, fa0",
    ]


@pytest.mark.parametrize(
    ("value", "why"), [("0", "no zero"), ("3.5", "neither"), ("0x7e01", "canonical one, 0x7e00")]
)
def test_text_says_why_not(value, why):
    assert why in describe(value, "h").text()


@pytest.mark.parametrize(
    "value", ["", ".", "1/2", "1_0", "--1", "1e", "0x", "-0x1", "0x1p-16", "\u0661", "infinity"]
)
def test_unreadable_values(value):
    with pytest.raises(InputError, match="cannot read"):
        describe(value, "s")


@pytest.mark.parametrize(
    ("value", "letter", "message"),
    [
        ("0x10000", "h", "16 bits"),
        ("1", "b", "choose from h, s, d, q"),
        pytest.param("1" * 10**6, "s", "at most", id="long"),
    ],
)
def test_other_bad_input(value, letter, message):
    with pytest.raises(InputError, match=message):
        describe(value, letter)
