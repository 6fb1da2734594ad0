"""The plain model against LLVM 19's results, exact fractions and z3's floating-point theory."""

import csv
import struct
from fractions import Fraction
from pathlib import Path

import pytest
import z3
from hypothesis import given
from hypothesis import strategies as st

from concrete import riscv_fli as fli
from concrete.fli_vocabulary import FORMATS, Decoded, Plan
from symbolic import riscv_fli as terms
from symbolic.terms.dag import Bits


def rows(name):
    return list(csv.DictReader((Path(__file__).parents[1] / "data" / name).read_text().splitlines()))


def llvm_plans(letter):
    return {
        int(row["bits"], 16): Plan(
            bool(row["index"]), bool(row["negated_index"]), int(row["index"] or row["negated_index"] or 0)
        )
        for row in rows("fli_llvm19.csv")
        if row["format"] == letter
    }


@pytest.mark.parametrize(("letter", "count"), [("h", 60), ("s", 544), ("d", 546)])
def test_both_models_choose_as_llvm_does(letter, count):
    fmt, plans = FORMATS[letter], llvm_plans(letter)
    assert len(plans) == count
    assert {pattern: fli.plan(fmt, pattern) for pattern in plans} == plans
    assert {pattern: terms.plan(fmt, Bits(fmt.width, pattern)) for pattern in plans} == plans


def test_every_binary16_pattern():
    fmt = FORMATS["h"]
    plans = {pattern: fli.plan(fmt, pattern) for pattern in range(1 << 16)}
    assert {pattern: plan for pattern, plan in plans.items() if plan != Plan()} == llvm_plans("h")
    accepted = {pattern for pattern, plan in plans.items() if plan.direct}
    assert accepted == {fli.constant(fmt, entry) for entry in range(32)}
    assert len(accepted) == 31


def test_words_and_operands_are_llvms():
    encodings = rows("fli_encodings_llvm19.csv")
    assert len(encodings) == 3 * 32 * 3
    for row in encodings:
        fmt, entry, rd, word = FORMATS[row["format"]], int(row["index"]), int(row["rd"]), int(row["word"], 16)
        assert fli.encode(fmt, entry, rd) == word
        assert fli.decode(word) == Decoded(True, fmt.code, entry, rd)
        assert fli.operand(entry) == row["operand"]


def test_quad_word_is_that_of_llvm_22():
    assert fli.encode(FORMATS["q"], 16, 10) == 0xF6180553


def as_z3(fmt, pattern):
    return z3.fpBVToFP(z3.BitVecVal(pattern, fmt.width), z3.FPSort(fmt.exponent_bits, fmt.fraction_bits + 1))


def rounded_by_z3(fmt, number):
    real = z3.fpRealToFP(z3.RNE(), z3.RealVal(str(number)), as_z3(fmt, 0).sort())
    return z3.simplify(z3.fpToIEEEBV(real)).as_long()


@pytest.mark.parametrize("letter", FORMATS)
def test_constants_have_the_values_that_llvm_prints(letter):
    fmt = FORMATS[letter]
    printed = {int(row["index"]): row["operand"] for row in rows("fli_encodings_llvm19.csv")}
    for entry in (0, *range(2, 30)):
        pattern, number = fli.constant(fmt, entry), Fraction(printed[entry])
        assert pattern == rounded_by_z3(fmt, number)
        assert fli.number_of(fmt, pattern) == (None if (letter, entry) == ("h", 29) else number)


@pytest.mark.parametrize("letter", FORMATS)
def test_named_constants_are_what_z3_calls_them(letter):
    fmt = FORMATS[letter]
    least, infinity, nan = (as_z3(fmt, fli.constant(fmt, entry)) for entry in (1, 30, 31))
    x = z3.FP("x", least.sort())
    named = z3.And(
        z3.fpIsNormal(least), z3.fpIsPositive(least), infinity == z3.fpPlusInfinity(x.sort()), z3.fpIsNaN(nan)
    )
    smaller = z3.And(z3.fpIsNormal(x), z3.fpIsPositive(x), x < least)
    assert z3.Solver().check(z3.Or(z3.Not(named), smaller)) == z3.unsat
    subnormal = [
        n for n in range(32) if z3.is_true(z3.simplify(z3.fpIsSubnormal(as_z3(fmt, fli.constant(fmt, n)))))
    ]
    assert subnormal == ([2, 3] if letter == "h" else [])


@given(
    st.sampled_from(list(FORMATS.values())), st.integers(1, 2**14), st.integers(1, 9), st.integers(-40, 20)
)
def test_rounding_is_z3s(fmt, numerator, denominator, power):
    number = Fraction(numerator, denominator) * Fraction(2) ** power
    assert fli.nearest(fmt, number) == rounded_by_z3(fmt, number)


@given(st.floats(allow_nan=False, allow_infinity=False).filter(bool))
def test_doubles_are_read_and_written_exactly(number):
    pattern = int.from_bytes(struct.pack(">d", number))
    assert fli.number_of(FORMATS["d"], pattern) == Fraction(number)
    assert fli.nearest(FORMATS["d"], Fraction(number)) == pattern
