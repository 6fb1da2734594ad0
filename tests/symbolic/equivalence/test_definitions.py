"""Types, globals and names that change, and the shortcuts that go by text."""

import pytest

from symbolic.equivalence.comparison import Standing
from tests.symbolic.equivalence.support import WRONG, assert_tells_apart, cases, comparison, finding


@pytest.mark.parametrize(
    **cases(
        label_added="""type C of enumeration { A, « ¦ New,» B }; var c: C;
        func F() => integer begin return if «c == B ¦ c != A ¦ c == New» then 1 else 0; end;""",
        label_removed="""type C of enumeration { A, «Gone, ¦ » B };
        func F(p: boolean) => C begin return if p then «A ¦ A ¦ B» else B; end;""",
        first_label_is_the_base_value="""type C of enumeration { «A, B, D ¦ A, D, B ¦ B, A, D» };
        func F() => boolean begin var c: C; return c == A; end;""",
        new_label_reaches_a_callee="""type C of enumeration { A, B « ¦ , New» };
        func K(c: C) => boolean begin return c == A || c == B; end;
        func F(p: boolean) => boolean begin return K(if p then A else «B ¦ B ¦ New»); end;""",
        new_label_in_a_global="""type C of enumeration { A, B « ¦ , New» }; var G: C;
        func K() => boolean begin return G == A || G == B; end;
        func F() => boolean begin G = «B ¦ B ¦ New»; let k = K(); G = A; return k; end;""",
        new_label_in_an_array="""type C of enumeration { A, B « ¦ , New» }; var G: array [[4]] of C;
        func K() => boolean begin return G[[1]] == A || G[[1]] == B; end;
        func F() => boolean begin G[[1]] = «B ¦ B ¦ New»; let k = K(); G[[1]] = A; return k; end;""",
        new_label_in_a_loop="""type C of enumeration { A, B « ¦ , New» };
        func F(n: integer) => boolean begin var c = A;
            for i = 0 to n do c = «A ¦ A ¦ New»; end; return c == A || c == B; end;""",
        range_of_a_global="""var G: integer {0..«7 ¦ 15 ¦ 3»};
        func F(x: bits(3)) begin G = UInt(x) as integer {0..«7 ¦ 15 ¦ 3»}; end;""",
        field_added="""type R of record { a: bits(8) « ¦ , b: bits(8)» }; var G: R;
        func F(x: bits(8)) begin G.a = x; « ¦ ¦ G.b = x;» end;""",
        field_added_to_a_literal="""type R of record { a: bits(8) « ¦ , b: bits(8)» };
        func F(x: bits(8)) => bits(8) begin let r = R { a = x « ¦ , b = NOT x» };
            return r.«a ¦ a ¦ b»; end;""",
        fields_reordered="""type R of record { «a: bits(8), b: bits(8) ¦ b: bits(8), a: bits(8)» }; var G: R;
        func F(n: integer) => (boolean, R) begin var t = (TRUE, G);
            for i = 0 to n do if i == 1 then return t; end;
                t.item1.«a ¦ a ¦ b» = Zeros{8}; end; return t; end;""",
        fields_reordered_in_a_return="""type R of record { «a: bit, b: bits(2) ¦ b: bits(2), a: bit» };
        func F(n: integer, r: R) => R begin var s = r;
            for i = 0 to n do if i == 1 then return «r ¦ r ¦ s»; end; s.b = '11'; end; return s; end;""",
        bit_field_moved="""type W of bits(8) { [«3:0 ¦ 0 +: 4 ¦ 4:1»] low };
        func F(w: W) => bits(4) begin return w.low; end;""",
        width_of_a_local="""constant N = «8 ¦ 16 ¦ 4»;
        func F(x: bits(4)) => integer begin let y = ZeroExtend{N}(x); return UInt(y + y); end;""",
        global_of_one_side="""« ¦ var Count: integer;»
        func F(x: integer) => integer begin « ¦ ¦ Count = x;» return x; end;""",
        global_becomes_a_constant="""«var ¦ var ¦ let» G: integer = «1 ¦ 0 + 1 ¦ 1»;
        func F() => integer begin return G; end;""",
        constant="constant K = «4 ¦ 2 * 2 ¦ 5»; func F(x: integer) => integer begin return x + K; end;",
        config="config K: integer = «4 ¦ 2 * 2 ¦ 5»; func F(x: integer) => integer begin return x + K; end;",
        let_from_a_function="""func Make() => integer begin return «4 ¦ 2 * 2 ¦ 5»; end; let K = Make();
        func F() => integer begin return K; end;""",
        let_from_a_global="""var G: integer = «4 ¦ 2 * 2 ¦ 5»; let K = G;
        func F() => integer begin return K; end;""",
        function_renamed="""func «Old ¦ New»(x: integer) => integer begin return x + «1 ¦ 1 ¦ 2»; end;
        func F(x: integer) => integer begin return «Old ¦ New»(x); end;""",
        two_functions_renamed="""func «P ¦ R»() => integer begin return 1; end;
        func «Q ¦ S»() => integer begin return 2; end;
        func F() => integer begin return «P() - Q() ¦ R() - S() ¦ S() - R()»; end;""",
        globals_renamed="""var «P ¦ R»: integer; var «Q ¦ S»: integer;
        func F() => integer begin return «P - Q ¦ R - S ¦ R + S»; end;""",
        type_renamed="""type «P ¦ Q» of record { a: integer };
        func F(r: «P ¦ Q») => integer begin return r.a « ¦ ¦ + 1»; end;""",
        field_renamed="""type R of record { «a ¦ first»: integer, «b ¦ second»: integer };
        func F(r: R) => integer begin return r.«a ¦ first ¦ second»; end;""",
        locals_renamed="""func F(«a: integer, b ¦ p: integer, q ¦ b: integer, a»: integer) => integer begin
            return «a - b ¦ p - q ¦ a - b»; end;""",
        local_spelt_like_a_global="""var G: integer; var H: integer;
        func F(p: boolean) => integer begin if p then let «G ¦ unused ¦ H» = 1; end;
            return «G ¦ G ¦ H»; end;""",
        comments='func F() => string begin return «"a" ¦ /* the same */ "a" ¦ "a /* not */"»; end;',
    )
)
def test_changed_definitions(text):
    assert_tells_apart(text)


@pytest.mark.parametrize(
    **cases(
        a_choice="let K: bit = ARBITRARY: bit; func F() => bit begin return «K ¦ '0'»; end;",
        a_side_effect="""var G: integer; func Set() => integer begin G = 1; return 0; end;
        let K = G; let J = Set(); func F() => integer begin return «K ¦ 0»; end;""",
        a_choice_of_labels="""type C of enumeration { A « ¦ , B» };
        func F() => C begin return ARBITRARY: C; end;""",
        another_width="var G: bits(«4 ¦ 8»); func F() => integer begin return UInt(G); end;",
        another_length="var G: array [[«4 ¦ 8»]] of bit; func F(i: integer) => bit begin return G[[i]]; end;",
        a_syntax_error="func F() => integer begin return «1 ¦ 1 +»; end;",
        a_missing_name="func F() => integer begin return «1 ¦ Missing()»; end;",
        a_type_error="func F(p: boolean) => integer begin return «1 ¦ p»; end;",
        a_symbolic_width="func F(n: integer {1..4}) => integer begin return «0 ¦ UInt(Zeros{n})»; end;",
    )
)
def test_what_cannot_be_followed_is_unsupported(text):
    found = finding(text)
    assert found.standing is Standing.UNSUPPORTED
    assert found.reason


@pytest.mark.parametrize(
    **cases(
        takes_more="func F(x: integer {0..«3 ¦ 7»}) => integer begin return x; end;",
        takes_more_labels="type C of enumeration { A « ¦ , B» }; func F(c: C) begin pass; end;",
        takes_another="func F(x: «integer ¦ boolean») => integer begin return 0; end;",
        some_width="func F{N}(x: bits(N)) => bits(N) begin return «x ¦ if N == 77 then NOT x else x»; end;",
        one_overload="""func F(x: integer) => integer begin return x; end;
        «func F(x: boolean) => integer begin return 0; end; ¦ »""",
        first_value="var F: integer = «1 ¦ 2»;",
        longer_array="var G: array [[«2 ¦ 3»]] of bit; let F = G;",
        type="type F of integer {0..«3 ¦ 7»};",
        kind="«constant ¦ var» F = 1;",
    )
)
def test_a_definition_is_the_same_only_as_a_whole(text):
    assert not finding(text).same


def test_a_change_stops_at_a_function_that_is_proved():
    text = """func Leaf(x: integer) => integer begin return «x + x ¦ 2 * x ¦ x»; end;
    func F(x: integer) => real begin return SqrtRounded(Real(Leaf(x)), 8); end;"""
    assert finding(text).same  # F itself could not be run
    assert not finding(text, WRONG).same


def test_a_function_that_reaches_no_change_is_not_read():
    compared = comparison("func F() begin not valid; end; func K() => integer begin return «1 ¦ 2»; end;")
    assert compared.of_name("F").same
    assert not compared.of_name("K").same
