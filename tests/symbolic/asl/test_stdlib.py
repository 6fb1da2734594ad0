"""The standard library: stated values, and the same results on symbolic arguments."""

import os
import re
from functools import cache
from itertools import product
from pathlib import Path

import pytest

from symbolic.asl.executor import Executor
from symbolic.asl.spec import Spec
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Bits
from tests.symbolic.asl.support import assert_agree, executor, free_bits, free_integer, printed

# Each call, and what it prints for x = '10110' and n = 2.
CALLS = {
    "UInt(x)": "22",
    "SInt(x)": "-10",
    "Len(x)": "5",
    "BitCount(x)": "3",
    "LowestSetBit(x)": "1",
    "LowestSetBitNZ(x)": "1",
    "HighestSetBit(x)": "4",
    "HighestSetBitNZ(x)": "4",
    "CountLeadingZeroBits(x)": "0",
    "CountLeadingSignBits(x)": "0",
    "IsZero(x)": "FALSE",
    "IsOnes(x)": "FALSE",
    "ZeroExtend{8}(x)": "0x16",
    "SignExtend{8, 5}(x)": "0xf6",
    "Extend{8}(x, n == 2)": "0x16",
    "Replicate{10}(x)": "0x2d6",
    "Replicate{4}(x[1])": "0xf",
    "ReplicateBit{4}(n == 2)": "0x0",
    "LSL(x, n)": "0x18",
    "LSR(x, n)": "0x05",
    "ASR(x, n)": "0x1d",
    "ROR(x, n)": "0x15",
    "ROL(x, n)": "0x1a",
    "LSL_C(x, n).item1": "0x0",
    "LSR_C(x, n).item1": "0x1",
    "ASR_C(x, n).item1": "0x1",
    "ROR_C(x, n).item1": "0x1",
    "ROL_C(x, n).item1": "0x0",
    "AlignDownSize(x, n + 1)": "0x15",
    "AlignUpSize(x, n + 1)": "0x18",
    "IsAlignedSize(x, n + 1)": "FALSE",
    "AlignDownP2(x, n)": "0x14",
    "AlignUpP2(x, n)": "0x18",
    "IsAlignedP2(x, n)": "FALSE",
    "AlignDown(x, n)": "0x14",
    "AlignUp(x, n)": "0x18",
    "AlignDownSize(SInt(x) + 15, n)": "4",
    "AlignUpP2(SInt(x) + 15, n)": "8",
    "IsAlignedSize(SInt(x), n)": "TRUE",
    "Min(SInt(x), n)": "-10",
    "Max(SInt(x), n)": "2",
    "Abs(SInt(x))": "10",
    "IsEven(SInt(x))": "TRUE",
    "IsOdd(SInt(x))": "FALSE",
    "IsPow2(SInt(x) + n)": "FALSE",
    "FloorLog2(UInt(x) + n)": "4",
    "CeilLog2(UInt(x) + n)": "5",
    "FloorPow2(UInt(x) + n)": "16",
    "CeilPow2(UInt(x) + n)": "32",
}
POINTS = [(Bits(5, x), n) for x, n in product(range(32), range(-1, 8))]


def wrapped(call):
    """`F` stores the call's result in a global, whose type is inferred from a sample."""
    return f"""constant x = '10110'; constant n = 2; var _Result = {call};
        func F(x: bits(5), n: integer) begin _Result = {call}; end;"""


@pytest.mark.parametrize("call", CALLS)
def test_constant_and_symbolic(call):
    assert printed(f"let x = '10110'; let n = 2; print {call};") == CALLS[call]
    inputs = (free_bits("x", 5), free_integer("n", -1, 7))
    assert_agree(executor(wrapped(call)), "F", inputs, POINTS, observed=["_Result"])


REALS = {
    "RoundDown(-1.5), RoundUp(-1.5), RoundTowardsZero(-1.5), RoundUp(2.0)": "-2-1-12",
    "Abs(-0.5), Min(1.0, 2.0), Max(1.0, Real(2))": "1/212",
    "ILog2(8.0), ILog2(-7.9), ILog2(0.3)": "32-2",
    'SqrtRounded(2.25, 4), " ", SqrtRounded(2.0, 4), " ", SqrtRounded(0.1, 3)': "3/2 23/16 11/32",
}


@pytest.mark.parametrize("calls", REALS)
def test_reals(calls):
    assert printed(f"print {calls};") == REALS[calls]


def outcome(program, point):
    try:
        return program.call(Run(), {}, "F", point)[1]["_Result"]
    except SpecError:
        return None


@cache
def _library():
    if not os.environ.get("HERDTOOLS7"):
        pytest.skip("needs ASLRef's library: set HERDTOOLS7 to a checkout of herdtools7")
    text = Path(os.environ["HERDTOOLS7"], "asllib/libdir/stdlib.asl").read_text()
    return Spec.from_sources({"library.asl": text})


def _theirs(name):
    """Renamed, to run as ordinary ASL. A call of it must spell out the width that a built-in infers."""
    return "\n".join(
        item.text.replace(f"func {name}", "func Theirs") for item in _library().declarations[name]
    )


@pytest.mark.parametrize("call", CALLS)
def test_against_the_library_that_aslref_ships(call):
    text = _theirs(re.match(r"\w+", call)[0])
    spelt = re.sub(r"^\w+(?:\{(\d+)(?:, 5)?\})?", lambda found: f"Theirs{_widths(found[1], call)}", call)
    reference = Executor(Spec.from_sources({"spec.asl": wrapped(spelt) + text}))
    ours = executor(wrapped(call))
    assert [outcome(ours, point) for point in POINTS] == [outcome(reference, point) for point in POINTS]


def _widths(given, call):
    first = call.split("(", 1)[1]
    widths = [given, "1" if first.startswith("x[") else "5" if first.startswith("x") else None]
    return f"{{{', '.join(filter(None, widths))}}}" if any(widths) else ""


def _text(program, point):
    output = []
    try:
        program.call(Run(), {}, "F", point, output=output.append)
    except SpecError:
        return None
    return output


@pytest.mark.parametrize("call", [call for call in CALLS if re.match(r"\w+(\{\d+\})?\(x[,)]", call)])
def test_narrow_vectors_against_the_library_that_aslref_ships(call):
    """Their text slices its argument, and many of the slices are out of bounds for so few bits."""
    name, given, rest = re.fullmatch(r"(\w+)(?:\{(\d+)\})?(.*)", call).groups()
    for width in range(3):
        head = f"func F(x: bits({width}), n: integer) begin print"
        spelt = f"Theirs{{{given}, {width}}}" if given else f"Theirs{{{width}}}"
        ours, reference = (
            executor(f"{head} {call}; end;"),
            executor(f"{head} {spelt}{rest}; end; {_theirs(name)}"),
        )
        points = [(Bits(width, x), n) for x, n in product(range(1 << width), range(-1, 5))]
        assert [_text(ours, point) for point in points] == [_text(reference, point) for point in points]
