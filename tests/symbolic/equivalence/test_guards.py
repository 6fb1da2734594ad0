"""Loops that part only on inputs which a guard far above them keeps away."""

import pytest

from symbolic.effort import DEEP
from symbolic.kernel.runs.abstract_run import Call
from tests.symbolic.equivalence.support import RIGHT, WRONG, cases, comparison

PROGRAM = """
type Box of record { odd: boolean, sum: bits(8) }; var Boxes: array [[4]] of Box; var Total: bits(8);
func Plain(i: integer {0..999}) => bits(8) begin return i[7:0]; end;
func IsOdd(box: Box) => boolean begin return box.odd; end;
func Either(box: Box, i: integer {0..999}) => bits(8) begin
    return if IsOdd(box) then Ones{8} else Plain(i); end;
func Count(box: Box, n: integer {0..999}) begin
    for i = 0 to n do Total = Total + «Plain(i) ¦ Either(box, i)»; end; end;
func IsEven(b: integer {0..3}) => boolean begin return !IsOdd(Boxes[[b]]); end;
func Admits(b: integer {0..3}) => boolean begin return IsEven(b); end;
func F(a: integer {0..3}, b: integer {0..3}, n: integer {0..999}) begin BODY end;"""
GUARDED = "if !Admits(a) then return; end; for i = 0 to n do STEP end; Count(Boxes[[a]], n);"
ADD = "Boxes[[AT]].sum = Boxes[[AT]].sum + 1;"


def is_proved(body, opens_guards=True):
    compared = comparison(PROGRAM.replace("BODY", body))
    (function,) = set(compared.revisions.functions("F").values())
    effort = DEEP._replace(attempts=3, attempts_at_loops=3, searches=False, opens_guards=opens_guards)
    return compared.compare(Call.any(function), effort).same


@pytest.mark.parametrize("step", ["Total = Total + 1;", ADD.replace("AT", "a"), ADD.replace("AT", "b")])
@pytest.mark.parametrize("nested", [False, True])
def test_a_guard_outlasts_a_loop_that_leaves_its_field_alone(step, nested):
    body = GUARDED.replace("STEP", f"for j = 1 to i do {step} end;" if nested else step)
    assert is_proved(body)
    assert not is_proved(body, opens_guards=False)
    assert not is_proved(body.replace("Admits(a)", "Admits(b)"))


@pytest.mark.parametrize(
    "step",
    [
        "Boxes[[a]].odd = i == 700;",
        "Boxes[[b]].odd = i == 700;",
        "if i == 700 then Boxes[[a]].odd = TRUE; end;",
        "for j = 700 to i do Boxes[[a]].odd = TRUE; end;",
        "Boxes[[i MOD 4]].odd = i > 700;",
        "Boxes[[UInt(Total[1:0])]].odd = i > 700; Total = Total + 1;",
        "Boxes[[a]].sum = Total; Boxes[[b]].odd = i > 700;",
        "Boxes[[a]] = Boxes[[b]];",
    ],
)
def test_a_loop_that_may_write_the_field_ends_the_guard(step):
    assert not is_proved(GUARDED.replace("STEP", step))


@pytest.mark.parametrize(
    **cases(
        written_field="«Total = Boxes[[a]].sum; ¦ Total = Boxes[[a]].sum + 0; ¦ Total = first;»",
        moving_cell="for i = 0 to n do Boxes[[i MOD 4]].sum = Total; end; "
        "«Total = Boxes[[b]].sum; ¦ Total = Boxes[[b]].sum + 0; ¦ Total = first;»",
    )
)
def test_what_the_loop_does_write_is_not_kept(text):
    body = "let first = Boxes[[a]].sum; " + GUARDED.replace("STEP", ADD.replace("AT", "a")) + text
    for which, same in ((RIGHT, True), (WRONG, False)):
        compared = comparison(PROGRAM.replace("BODY", body), which)
        (function,) = set(compared.revisions.functions("F").values())
        assert compared.compare(Call.any(function), DEEP._replace(opens_guards=True)).same is same
