"""Ordinary refactorings are proved, and the same refactorings with a slip get a counterexample."""

import pytest

from tests.symbolic.equivalence.support import WRONG, assert_tells_apart, cases, finding

STATE = """
type Size of enumeration { Byte, Half, Word };
type Entry of record { valid: boolean, tag: bits(8), size: Size };
var Regs: array [[32]] of bits(32); var Entries: array [[64]] of Entry; var Count: integer;
"""


@pytest.mark.parametrize(
    **cases(
        extract="""« ¦ func Mix(a: bits(32), b: bits(32)) => bits(32) begin return ROR(a, 3) XOR b; end;»
        func F(a: bits(32)) begin
            Regs[[1]] = «ROR(a, 3) XOR Regs[[2]] ¦ Mix(a, Regs[[2]]) ¦ Mix(Regs[[2]], a)»; end;""",
        inline="""func Clear(i: integer {0..63}) begin Entries[[i]].valid = FALSE; Count = Count - 1; end;
        func F(i: integer {0..63}) begin
            «Clear(i); ¦ Count = Count - 1; Entries[[i]].valid = FALSE; ¦
            Entries[[i]].valid = FALSE;» end;""",
        extract_a_loop="""« ¦ func Find(t: bits(8)) => integer begin
            for i = 0 to 63 do if Entries[[i]].tag == t then return i; end; end; return -1; end;»
        func F(t: bits(8)) => boolean begin
            «for i = 0 to 63 do if Entries[[i]].tag == t then return TRUE; end; end; return FALSE; ¦
            return Find(t) >= 0; ¦ return Find(t) > 0;» end;""",
        extract_a_body="""« ¦ func Drop(i: integer {0..63}) begin
            if !Entries[[i]].valid then return; end; Entries[[i]].valid = FALSE; Count = Count - 1; end;»
        func F() begin for i = «0 ¦ 0 ¦ 1» to 63 do
            «if Entries[[i]].valid then Entries[[i]].valid = FALSE; Count = Count - 1; end; ¦ Drop(i);»
        end; end;""",
        reorder_statements="""func F(i: integer {0..31}, j: integer {0..31}) begin let a = Regs[[j]];
            «Regs[[i]] = a; Count = 0; Regs[[j]] = NOT a; ¦ Count = 0; Regs[[i]] = a; Regs[[j]] = NOT a; ¦
            Regs[[j]] = NOT a; Count = 0; Regs[[i]] = a;» end;""",
        reorder_a_signature="""func K(«a: integer, b: integer ¦ b: integer, a: integer») => integer begin
            return a - 2 * b; end;
        func F(x: integer, y: integer) => integer begin return K(«x, y ¦ y, x ¦ x, y»); end;""",
        add_an_argument="""func K(a: bits(32) « ¦ , signed: boolean») => integer begin
            return «UInt(a) ¦ if signed then SInt(a) else UInt(a)»; end;
        func F() => integer begin return K(Regs[[3]] « ¦ , FALSE ¦ , TRUE»); end;""",
        return_a_tuple="""func K(a: integer) => «integer ¦ (integer, boolean)» begin
            return «a + 1 ¦ (a + 1, a > 0) ¦ (a, a > 0)»; end;
        func F(a: integer) => integer begin let «r ¦ (r, -)» = K(a); return r; end;""",
        pass_a_global="""func K(« ¦ n: integer») => integer begin return «Count ¦ n» * 2; end;
        func F() => integer begin let n = Count; Count = n + 1; return K(« ¦ Count ¦ n»); end;""",
        if_to_case="""func F(s: Size) => integer begin
            «if s == Byte then return 1; elsif s == Half then return 2; else return 4; end; ¦
            case s of when Word => return 4; when Half => return 2; when Byte => return 1; end; ¦
            case s of when Half => return 2; when Byte => return 1; end;» end;""",
        case_to_masks="""func F(x: bits(3)) => boolean begin
            return «x[2] == '1' && x[0] == '0' ¦ x IN {'1x0'} ¦ x IN {'10x'}»; end;""",
        split_a_condition="""func F(i: integer) => boolean begin
            «if i >= 0 && i < 64 && Entries[[i]].valid then return TRUE; end; return FALSE; ¦
            if i < 0 then return FALSE; end; if i > 63 then return FALSE; end; return Entries[[i]].valid; ¦
            if i < 0 then return FALSE; end; if i > 64 then return FALSE; end; return Entries[[i]].valid;»
        end;""",
        name_a_constant="""« ¦ constant LAST = 31; ¦ constant LAST = 30;»
        func F() begin for i = 0 to «31 ¦ LAST» do Regs[[i]] = Zeros{32}; end; end;""",
        name_a_type="""« ¦ type Index of integer {0..31};»
        func F(i: «integer {0..31} ¦ Index») => bits(32) begin return Regs[[«i ¦ i ¦ 31 - i»]]; end;""",
        copy_and_store_a_record="""func F(i: integer {0..63}, t: bits(8)) begin
            «Entries[[i]].tag = t; Entries[[i]].valid = TRUE; ¦
            var e = Entries[[i]]; e.valid = TRUE; e.tag = t; Entries[[i]] = e; ¦
            var e: Entry; e.valid = TRUE; e.tag = t; Entries[[i]] = e;» end;""",
        hoist_a_call="""func Key() => bits(8) begin return Regs[[0]][7:0]; end;
        func F(n: integer {0..63}) begin « ¦ let k = Key();»
            for i = 0 to n do Entries[[i]].tag = «Key() ¦ k ¦ k + i»; end; end;""",
        hoist_a_test="""func F(p: boolean, n: integer {0..9}) begin
            «for i = 0 to n do if p then Count = Count + i; end; end; ¦
            if p then for i = 0 to n do Count = Count + i; end; end; ¦
            if p then for i = 0 to n - 1 do Count = Count + i; end; end;» end;""",
        guard_an_empty_loop="""func F(n: integer) begin
            « ¦ if n < 1 then return; end; ¦ if n < 2 then return; end;»
            for i = 1 to n do Count = Count + i; end; end;""",
        flag_to_early_return="""func F(t: bits(8)) => boolean begin var found = FALSE;
            for i = 0 to 63 do if Entries[[i]].tag == t then «found = TRUE; ¦ return TRUE;» end; end;
            return «found ¦ FALSE ¦ Count > 0»; end;""",
        for_to_while="""func F() begin «for i = 0 to 31 do ¦ var i: integer = 0; while i < 32 do ¦
            var i: integer = 0; while i < 31 do» Regs[[i]] = Zeros{32}; « ¦ i = i + 1;» end; end;""",
        loop_to_library="""func F(x: bits(8)) => integer begin
            «var c: integer = 0; for i = 0 to 7 do c = c + UInt(x[i]); end; return c; ¦
            return BitCount(x); ¦ return BitCount(x[6:0]);» end;""",
        shift_to_slice="""func F(x: bits(32)) => bits(32) begin
            return «LSR(x, 8) AND (Zeros{32} + 255) ¦ ZeroExtend{32}(x[15:8]) ¦
            SignExtend{32}(x[15:8])»; end;""",
        declared_widths="""func F{N: integer {8, 16}}(x: bits(N)) => bit begin
            return «x[N - 1] ¦ LSR(x, N - 1)[0] ¦ x[7]»; end;""",
    )
)
def test_refactoring(text):
    assert_tells_apart(STATE + text)


def test_a_rare_difference_inside_a_loop_is_found_and_simplified():
    found = finding(
        """var G: bits(32); var H: bits(32);
        func F(n: integer, x: bits(32)) => bits(32) begin var s = x; H = G;
            for i = 1 to n do if i == 2 && UInt(s) == 77777 then s = «s ¦ s ¦ NOT s»; end; s = s + 1; end;
            return s; end;""",
        WRONG,
    ).counterexample
    assert (found.arguments[0], found.arguments[1].value, found.globals) == (2, 77776, {})
