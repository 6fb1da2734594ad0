"""Loops that are fused or split. Each wrong revision moves a dependence, an exit or a check."""

import pytest

from symbolic.effort import DEEP
from symbolic.equivalence.comparison import Comparison
from symbolic.equivalence.revisions import Revisions
from tests.symbolic.equivalence.support import OLD, RIGHT, SOLVER, assert_tells_apart, cases, revision

PROGRAM = """
var A: array [[1000]] of bits(8); var B: array [[1000]] of bits(8); var C: array [[1000]] of bits(8);
type Pair of record { low: bits(8), high: bits(8) };
func Note(pair: Pair, x: bits(8)) => Pair
begin var next = pair; next.low = ROR(next.low, 1) + x; return next; end;
func F(n: integer {0..999}, m: integer {0..30}, x: bits(8)) => bits(8)
begin var s = x; var t = x; BODY return s XOR ROR(t, 3); end;"""
LOOP = "for i = 0 to n do"
CASES = cases(
    two_sums=f"{LOOP} s = s + A[[i]]; «end; {LOOP} ¦ » t = ROR(t, 1) XOR «B[[i]] ¦ B[[i]] ¦ s»; end;",
    feeding=f"{LOOP} s = s + A[[i]]; «end; {LOOP} ¦ end; for i = 0 to n + 0 do ¦ » t = t + s; end;",
    two_arrays=f"{LOOP} A[[i]] = x + i; «end; {LOOP} ¦ » B[[i]] = C[[i]]; « ¦ ¦ C[[0]] = x;» end;",
    a_filled_cell=f"{LOOP} A[[i]] = C[[i]] + x; «end; {LOOP} ¦ » B[[i]] = NOT A[[«i ¦ i ¦ n»]]; end;",
    reversed=f"{LOOP} A[[i]] = x; «end; {LOOP} ¦ end; for i = n - n to n do ¦ » B[[i]] = A[[n - i]]; end;",
    a_cell_written_twice=f"{LOOP} A[[i DIVRM 2]] = C[[i]]; «end; {LOOP} ¦ end; {LOOP} pass; ¦ »"
    "B[[i]] = A[[i DIVRM 2]]; end;",
    checks=f"{LOOP} assert A[[i]] != x; «end; {LOOP} ¦ » «assert B[[i]] != x; ¦ assert B[[i]] != x; ¦ »"
    "s = s + 1; end;",
    exits=f"{LOOP} if A[[i]] == x then return x; end; «end; {LOOP} ¦ end; {LOOP} pass; ¦ » B[[i]] = x; end;",
    counts=f"{LOOP} s = s + 1; «end; {LOOP} ¦ ¦ end; {LOOP} pass; end; for i = 1 to n do» t = t + 1; end;",
    nests=f"for j = 0 to m do {LOOP} s = ROR(s, 1) + A[[i]] + j; «end; end; for j = 0 to m do {LOOP} ¦ »"
    "t = t + B[[«i ¦ i ¦ j»]]; end; end;",
    inner_loops=f"for j = 0 to m do {LOOP} s = s + A[[i]]; «end; {LOOP} ¦ » t = t + B[[i]]; end;"
    "s = s XOR «t ¦ t ¦ x»; end;",
    fields=f"var p: Pair; {LOOP} p = Note(p, A[[i]]); «end; {LOOP} ¦ »"
    "p.high = p.high + «x ¦ x ¦ p.low»; end;"
    "s = p.low; t = p.high;",
)


@pytest.mark.parametrize(**CASES)
def test_fusion_and_fission(text):
    assert_tells_apart(program := PROGRAM.replace("BODY", text))
    backwards = Revisions(revision(program, RIGHT), revision(program, OLD))
    assert Comparison(backwards, SOLVER).closer(DEEP).of_name("F").same
