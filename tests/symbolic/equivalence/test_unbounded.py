"""An `integer` has no bound, however large the constants around it."""

import pytest

from tests.symbolic.equivalence.support import WRONG, assert_tells_apart, cases, finding

PROGRAM = "func F(x: integer, y: integer) => boolean begin BODY end;"


@pytest.mark.parametrize(
    **cases(
        beyond_a_word="return «x < 2 ^ 64 ¦ x <= 2 ^ 64 - 1 ¦ TRUE»;",
        huge_constant="return «x < 2 ^ 5000 ¦ x <= 2 ^ 5000 - 1 ¦ TRUE»;",
        huge_negative="return «x + 2 ^ 5000 > 0 ¦ x > -(2 ^ 5000) ¦ TRUE»;",
        huge_equal="return «x == 2 ^ 5000 ¦ x - 1 == 2 ^ 5000 - 1 ¦ FALSE»;",
        quotient="return «x DIVRM 2 ^ 5000 < 1 ¦ x < 2 ^ 5000 ¦ TRUE»;",
        quotient_of_a_quotient="return «(x DIVRM 2 ^ 2040) DIVRM 2 ^ 2040 < 2 ^ 20 ¦ x < 2 ^ 4100 ¦ TRUE»;",
        divisor="return y < 1 || «2 ^ 5000 DIVRM y > 0 ¦ y <= 2 ^ 5000 ¦ TRUE»;",
        remainder="return «x MOD 2 ^ 5000 < 2 ^ 4500 ¦ !(x MOD 2 ^ 5000 >= 2 ^ 4500) ¦ TRUE»;",
        shift="return «(x >> 5000) == 0 ¦ x DIVRM 2 ^ 5000 == 0 ¦ (x >> 4500) == 0»;",
        range="return «(x as integer {0..2 ^ 5000}) >= 0 ¦ (x as integer {0..2 ^ 5000}) > -1 ¦"
        "(x as integer {0..2 ^ 4999}) >= 0»;",
        slice="return «x[0] == '1' ¦ x MOD 2 == 1 ¦ x[1] == '1'»;",
        product="return «x * (y + 1) ¦ x * y + x ¦ x * y + y» > 0;",
        rounding="return «x DIVRM 2 ¦ x >> 1 ¦ -((-x) DIVRM 2)» == -1;",
    )
)
def test_arithmetic(text):
    assert_tells_apart(PROGRAM.replace("BODY", text))


@pytest.mark.parametrize(
    "text",
    [
        "return «IsPow2(x) ¦ IsPow2(x) && x < 2 ^ 5000»;",
        "return y < 0 || «(x >> y) == 0 ¦ (x >> Min(y, 4097)) == 0»;",
        "return «(x as integer {2 ^ 5000..2 ^ 5001}) > 2 ^ 5000 ¦ (x as integer {2 ^ 5000..2 ^ 5001}) < 0»;",
        "return x < 0 || «UInt(Zeros{5000} + Abs(x)) == x ¦ TRUE»;",
        "var c = 0; for i = 0 to x do c = 2 ^ 5000; end; return «c == 2 ^ 5000 ¦ c == 2 ^ 4096»;",
    ],
)
def test_no_bound_is_assumed(text):
    assert not finding(PROGRAM.replace("BODY", text), WRONG).same
