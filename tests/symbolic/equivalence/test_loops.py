"""Loops that are compared an iteration at a time."""

import pytest

from tests.symbolic.equivalence.support import WRONG, assert_tells_apart, cases, finding

PROGRAM = """
var G: bits(8); var Data: array [[1000]] of bits(8); type Stop of exception { at: integer };
func Inner(n: integer {0..999}) => bits(8) begin
    var s = Zeros{8}; for i = 0 to n do s = s + Data[[i]]; end; return s; end;
func F(n: integer {0..999}, x: bits(8)) => bits(8) begin var s = x; BODY return s; end;"""


@pytest.mark.parametrize(
    **cases(
        step="for i = 0 to n do s = «s + Data[[i]] ¦ Data[[i]] + s ¦ s - Data[[i]]»; end;",
        start="s = «x ¦ x + 0 ¦ x + 1»; for i = 0 to n do s = s XOR Data[[i]]; end;",
        count="for i = 0 to «n - 1 ¦ -1 + n ¦ n» do s = s + Data[[i]]; end;",
        shifted="for i = «0 to n ¦ 1 to n + 1» do Data[[«i ¦ i - 1 ¦ i MOD 1000»]] = s; s = s + 1; end;",
        downto="for i = «n downto 0 ¦ 0 to n» do s = ROR(s, 1) + Data[[«i ¦ n - i ¦ i»]]; end;",
        while_="var i = n; while «i > 0 ¦ i >= 1 ¦ i >= 0» do s = s + 1; i = i - 1; end;",
        repeat="var i = n; repeat s = s + 1; i = i - 1; until «i <= 0 ¦ !(i > 0) ¦ i < 0»;",
        repeat_runs_once="var i = n; «repeat ¦ repeat ¦ while i > 0 do» s = s + 1; i = i - 1;"
        "«until i <= 0 ¦ until i < 1 ¦ end»;",
        limit="for i = 0 to n looplimit «2 ¦ 1 + 1 ¦ 3» do s = s + 1; end;",
        limit_never_reached="for i = 0 to n « ¦ looplimit 1000 ¦ looplimit 999» do s = s + 1; end;",
        limit_of_while="var i = n; while i > 0 looplimit «2 ¦ 1 + 1 ¦ 3» do i = i - 1; end;",
        failure="for i = 0 to n do assert «i != 2 ¦ !(i == 2) ¦ i != 3»; end;",
        early_return="for i = 0 to n do if Data[[i]] == x then return «i[7:0] ¦ i[:8] ¦ n[7:0]»; end; end;",
        state_at_a_return="for i = 0 to n do «G = s; ¦ G = s + 0; ¦ » if Data[[i]] == x then return x; end;"
        "G = s; end;",
        throw="try for i = 0 to n do s = s + 1; if Data[[i]] == x then throw Stop { at = «i ¦ i + 0 ¦ 0» };"
        "end; end; catch when e: Stop => s = s + e.at; end;",
        locals_at_a_throw="try for i = 0 to n do « ¦ pass; ¦ s = s + 1;» if Data[[i]] == x then"
        " throw Stop { at = i }; end; «s = s + 1; ¦ s = s + 1; ¦ » end; catch when Stop => G = s; end;",
        nested="for i = 0 to n do for j = 0 to i do s = s + Data[[«j ¦ j + 0 ¦ i»]]; end; end;",
        inner_starts_afresh="var t = x; for i = 0 to n do «t = x; ¦ t = x + 0; ¦ »"
        "for j = 0 to n do t = t + 1; end; s = s + t; end;",
        same_names_in_a_callee="for i = 0 to n do «s = s + Inner(i); ¦ var t = Zeros{8};"
        "for j = 0 to i do t = t + Data[[j]]; end; s = s + t; ¦ s = s + Inner(n);» end;",
        a_variable_of_one_side="« ¦ var seen = 0;» for i = 0 to n do « ¦ seen = seen + 1;»"
        "s = s + «1 ¦ 1 ¦ seen»; end;",
        a_global_of_one_side="for i = 0 to n do s = s + 1; « ¦ G = G; ¦ G = s;» end;",
        declared_in_another_order="«var a = x; var b = G; ¦ var b = G; var a = x; ¦ var a = G; var b = x;»"
        "for i = 0 to n do a = a + b; b = b + 1; end; s = a;",
        hoisted="« ¦ let k = G + x;» for i = 0 to n do Data[[i]] = «G + x ¦ k»; «s ¦ s ¦ G» = x; end;",
        two_loops="for i = 0 to n do s = s + Data[[i]]; end; G = s; «s = x; ¦ s = x + 0; ¦ »"
        "for i = 0 to n do s = s + Data[[i]]; end;",
        range_of_a_local="var c: integer {0..«1000 ¦ 2000 ¦ 2»} = 0;"
        "for i = 0 to n do c = (i + 1) as integer {0..«1000 ¦ 2000 ¦ 2»}; s = s + c; end;",
        local_array="var a: array [[4]] of bits(8); for i = 0 to n do a[[i MOD 4]] = s; end;"
        "s = a[[«1 ¦ 0 + 1 ¦ 2»]];",
        unrolled="«for i = 0 to 2 do s = s + Data[[i]]; end; ¦ s = s + Data[[0]] + Data[[1]] + Data[[2]]; ¦"
        "s = s + Data[[0]] + Data[[1]];»",
    )
)
def test_loops(text):
    assert_tells_apart(PROGRAM.replace("BODY", text))


@pytest.mark.parametrize(
    **cases(
        may_never_end="var i = n; « ¦ pass; ¦ while i != 5 do i = i + 2; end;»",
        never_ends_on_one_side="var i = n; while «i > 0 ¦ 0 < i ¦ i != 0» do i = i - 2; end;",
        a_vector_is_no_array="«var a: bits(32) = Zeros{32}; ¦ var a = Zeros{32}; ¦"
        "var a: array [[1]] of bit;»"
        "for i = 0 to n do «a[0] ¦ a[0] ¦ a[[0]]» = '1'; end; s[0] = «a[1] ¦ a[1] ¦ a[[0]]»;",
        arrays_of_other_cells="var a: array [[2]] of bits(«8 ¦ 4 + 4 ¦ 4»);"
        "for i = 0 to n do a[[0]] = a[[0]] + 1; end; s = ZeroExtend{8}(a[[0]]);",
    )
)
def test_loops_that_must_not_match(text):
    assert not finding(PROGRAM.replace("BODY", text), WRONG).same
    assert finding(PROGRAM.replace("BODY", text)).same
