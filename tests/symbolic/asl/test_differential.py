"""Symbolic execution followed by substitution must equal constant execution, and that must equal ASLRef."""

from itertools import product
from random import Random

import pytest
from hypothesis import given, note
from hypothesis import strategies as st

from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.solving.prover import Prover
from symbolic.terms.dag import BOOL, Bits, variable
from tests.session import SOLVER
from tests.symbolic.asl import programs
from tests.symbolic.asl.support import (
    assert_agree,
    ending_of,
    ending_on_aslref,
    executor,
    free_bits,
    free_integer,
)

INPUTS = (free_integer("a", -3, 6), free_bits("x", 8), variable("p", BOOL))
POINTS = st.tuples(st.integers(-3, 6), st.builds(Bits, st.just(8), st.integers(0, 255)), st.booleans())


@given(st.integers(0, 1 << 32), st.lists(POINTS, min_size=8, max_size=8, unique=True))
def test_generated_programs(seed, points):
    text = programs.program(Random(seed))
    note(text)
    assert_agree(executor(text), "Top", INPUTS, points, observed=programs.GLOBALS)


@pytest.mark.parametrize("seed", range(40))
def test_generated_programs_on_aslref(seed, tmp_path):
    random = Random(seed)
    text = programs.program(random) + "func main() => integer begin"
    for flag in ("TRUE", "FALSE", "TRUE"):
        text += (
            f" println Top({random.randint(-3, 6)}, {random.randrange(256)}[7:0], {flag}), _Total, _Flags;"
        )
    text += """for r = 0 to 2 do for c = 0 to 2 do
        println _Cells[[r]].count, _Cells[[r]].word, _Grid[[r]][[c]];
        end; end; return 0; end;"""
    assert ending_on_aslref(text, tmp_path) == ending_of(text)


INTEGER_OPERATORS = ["a DIV b", "a DIVRM b", "a MOD b", "a << b", "a >> b", "a ^ b", "SInt(a[b +: 3])"]


@pytest.mark.parametrize("expression", INTEGER_OPERATORS)
def test_integer_operators_of_either_sign(expression):
    program = executor(f"func F(a: integer, b: integer) => integer begin return {expression}; end;")
    inputs = (free_integer("a", -9, 9), free_integer("b", -2, 5))
    assert_agree(program, "F", inputs, product(range(-9, 10), range(-2, 6)))


STATE = "var _Data: array [[1000]] of bits(8); var _Seen: integer; type Stop of exception { at: integer };"
LOOPS = {
    "map": "for i = 0 to n - 1 do _Data[[i]] = x + i; end; return UInt(_Data[[2]]);",
    "downto": "for i = n downto 1 do _Data[[i MOD 2]] = x + i; end; return UInt(_Data[[1]]);",
    "search": "for i = 0 to n do if x == i[7:0] then _Seen = i; return i; end; end; return -1;",
    "count": "var c = 0; for i = 1 to n do if (x + i)[0] == '1' then c = c + 1; end; end; return c;",
    "failure": "for i = 0 to n looplimit 30 do assert i != UInt(x) + 20; end; return 0;",
    "a width from the index": "for i = 1 to 300 do _Seen = UInt(ZeroExtend{i + 8}(x)); end; return n;",
    "nest": """for r = 0 to n - 1 do let base = r * 3;
        for c = 0 to 2 do if x == (base + c)[7:0] then return r; end; _Data[[base + c]] = x; end;
        end; return UInt(_Data[[4]]);""",
    "throw": """try for i = 0 to n do if i == 25 then return 7; end;
        if x == i[7:0] then throw Stop {at = i}; end; end;
        catch when stop: Stop => _Seen = stop.at; end; return 1;""",
    "var before the inner loop": """for r = 0 to n - 1 do var sum = 0;
        for c = 0 to 19 do sum = sum + 1; _Data[[r * 20 + c]] = sum[7:0]; end; end;
        return UInt(_Data[[25]]);""",
}


@pytest.mark.parametrize("body", LOOPS.values(), ids=LOOPS)
def test_summarised_loops(body):
    program = executor(f"{STATE} func F(n: integer, x: bits(8)) => integer begin {body} end;")
    prover = Prover(SOLVER)
    points = list(product((0, 1, 2, 7, 29, 30, 40), (Bits(8, 0), Bits(8, 5), Bits(8, 200))))
    inputs = (free_integer("n", 0, 40), free_bits("x", 8))
    assert_agree(program, "F", inputs, points, Run(prover, Choices()), ["_Seen"])
    assert prover.bounds == []
