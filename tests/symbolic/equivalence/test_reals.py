"""Reals and strings that depend on symbolic values."""

import pytest

from symbolic.asl.executor import Executor
from symbolic.equivalence.comparison import Standing
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.terms.dag import BOOL, INT, Unsupported, variable
from tests.symbolic.equivalence.support import OLD, RIGHT, WRONG, cases, finding, revision

PRELUDE = """
type Way of enumeration {Up, Down};
var Sums: array [[4]] of real;
pure func Half(x: real) => real begin return x / 2.0; end;
"""


def program(result, body):
    head = "func F(x: real, y: real, n: integer {-9..9}, c: boolean, w: Way, s: string)"
    return f"{PRELUDE} {head} => {result} begin {body} end;"


def giving(result, expression):
    return program(result, f"return {expression};")


@pytest.mark.parametrize(
    **cases(
        named_part=program(
            "real", "«return x * y + 1.0; ¦ let p = y * x; return 1.0 + p; ¦ return x * y + 2.0;»"
        ),
        subtraction=giving("real", "«x - y ¦ -y + x ¦ y - x»"),
        inlined=giving("real", "«Half(x) ¦ x * 0.5 ¦ x * 2.0»"),
        constants_fold=giving("real", "x + «(1.0 / 4.0) ¦ 0.25 ¦ 0.26»"),
        merged_constants=giving(
            "real", "«if c then 1.0 else 2.0 ¦ if !c then 2.0 else 1.0 ¦ if c then 2.0 else 1.0»"
        ),
        merged_and_tested=giving("boolean", "«(if c then 1.0 else 2.0) == 1.0 ¦ c ¦ !c»"),
        converted=giving("real", "«x * n ¦ Real(n) * x ¦ Real(n + 1) * x»"),
        rounded=giving("integer", "«RoundDown(x) + 1 ¦ 1 + RoundDown(x) ¦ 1 + RoundUp(x)»"),
        truncated=giving(
            "integer", "«RoundTowardsZero(x) ¦ if x < 0.0 then RoundUp(x) else RoundDown(x) ¦ RoundDown(x)»"
        ),
        ordered=giving("boolean", "«x <= y ¦ x < y || x == y ¦ x < y»"),
        least=giving("real", "«Min(x, y) ¦ if x < y then x else y ¦ Max(x, y)»"),
        absolute=giving("real", "«Abs(x) ¦ if x >= 0.0 then x else -x ¦ x»"),
        pattern=giving("boolean", "«x IN {1.0..2.0} ¦ x >= 1.0 && x <= 2.0 ¦ x >= 1.0 && x < 2.0»"),
        case=program(
            "boolean",
            "«case x of when 1.0 => return c; otherwise => return FALSE; end; "
            "¦ return c && x == 1.0; ¦ return FALSE;»",
        ),
        division_fails=program("real", "«let q = x / y; ¦ assert y != 0.0; ¦» return x;"),
        power_fails=program(
            "real", "«let p = x ^ n; ¦ assert x != 0.0 || n >= 0; ¦ assert x != 0.0;» return x;"
        ),
        power=giving("real", "2.0 ^ «(n + 1) ¦ (1 + n) ¦ n»"),
        root_fails=program(
            "real", "«let r = SqrtRounded(x, n); ¦ assert x >= 0.0 && n > 0; ¦ assert n > 0;» return x;"
        ),
        logarithm_fails=program("real", "«let e = ILog2(x); ¦ assert x != 0.0; ¦» return x;"),
        in_an_array=program("real", "Sums[[n MOD 4]] = «x + y ¦ y + x ¦ x * y»; return Sums[[0]];"),
        in_a_loop=program(
            "real", "var r = 1.0; for i = 0 to 999 do r = «r * x ¦ x * r ¦ r * y» + Real(i); end; return r;"
        ),
        joined=giving("string", "«s ++ n ¦ s ++ (n + 0) ¦ n ++ s»"),
        text_of_a_label=giving(
            "string", '"" ++ «w ¦ (if w == Up then Up else Down) ¦ (if w == Up then 0 else 1)»'
        ),
        merged_strings=giving("boolean", '«(if c then "a" else "b") == "b" ¦ !c ¦ c»'),
    )
)
def test_a_refactoring_is_proved_and_a_change_is_not(text):
    assert finding(text, WRONG).standing in (Standing.UNKNOWN, Standing.DIFFERS)
    found = finding(text, RIGHT)
    assert found.same, found


def test_a_law_that_is_not_known_never_makes_a_difference():
    assert finding(giving("real", "«x + x ¦ x * 2.0»")).standing is Standing.UNKNOWN


@pytest.mark.parametrize("body", ["if c then 1.0 else 2.0", "Real(n)", "2.0 ^ n"])
def test_other_symbolic_runs_still_refuse(body):
    spec = revision(f"func F(c: boolean, n: integer) => real begin return {body}; end;", OLD)
    with pytest.raises(Unsupported, match="symbolic"):
        Executor(spec).call(Run(choices=Choices()), {}, "F", [variable("c", BOOL), variable("n", INT, 0, 9)])
