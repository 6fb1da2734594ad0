"""Calls that are left uninterpreted: a pair that is proved, and a slightly wrong one that is not."""

import pytest

from symbolic.equivalence.comparison import Standing
from tests.symbolic.equivalence.support import WRONG, assert_tells_apart, cases, comparison, finding

SHARED = """
var G: bits(8); var H: bits(8); var Table: array [[4]] of bits(8);
type Oops of exception { code: bits(8) }; type Other of exception { code: bits(8) };
func Peek() => bits(8) begin return G; end;
func Bump() begin G = G + 1; end;
func Check(x: bits(8)) begin assert x != '00000111'; end;
func Raise(x: bits(8)) begin if x[0] == '1' then throw Oops { code = x }; end; end;
func Flip{N}(x: bits(N)) => bits(N) begin return NOT x; end;
accessor Reg(n: integer {0..3}) <=> v: bits(8) begin getter return Table[[n]]; end;
    setter Table[[n]] = v; end; end;
"""


@pytest.mark.parametrize(
    **cases(
        reads="let a = Peek(); «H = x; ¦ H = x; ¦ G = x;» return «a ¦ Peek()»;",
        reads_after_a_write="«G = x; return Peek(); ¦ G = x; let a = Peek(); return a; ¦ "
        "let a = Peek(); G = x; return a;»",
        writes="«let a = H; Bump(); ¦ Bump(); let a = H; ¦ Bump(); let a = H + G;» return a;",
        writes_twice="Bump(); «Bump(); ¦ G = G + 1; ¦ » return x;",
        fails="«Check(x); ¦ Check(x); Check(x); ¦ » return x;",
        fails_on_a_path="«if x[1] == '1' then Check(x); end; ¦ Check(x); ¦ Check(x + 1);» return x;",
        accessor="«Reg(1) = x; let a = Reg(2); ¦ let a = Reg(2); Reg(1) = x; ¦ let a = Reg(1); Reg(1) = x;»"
        "return a;",
        part_of_an_accessor="«Reg(1)[0] = '1'; ¦ Reg(1) = Reg(1) OR '00000001'; ¦ Reg(1) = '00000001';»"
        "return x;",
        widths="return «Flip{8}(x) ¦ Flip{4}(x[7:4]) :: Flip{4}(x[3:0]) ¦"
        "Flip{4}(x[3:0]) :: Flip{4}(x[7:4])»;",
        state_at_a_throw="«G = x; Raise(x); ¦ G = x; Raise(G); ¦ Raise(x); G = x;» return x;",
        type_of_exception="throw «Oops { code = x } ¦ Oops { code = x + 0 } ¦ Other { code = x }»;",
        field_of_exception="throw Oops { code = «x ¦ NOT NOT x ¦ NOT x» };",
        caught="try Raise(x); catch when «e: Oops => return e.code ¦ Oops => return x ¦ Other => return x»;"
        "end; return G;",
        printing='«print "a"; G = x; ¦ G = x; print "a"; ¦ G = x; print "b";» return x;',
        printing_a_value="if x[0] == '1' then println «x ¦ x + 0 ¦ UInt(x)»; end; return x;",
        printing_a_line='«println x; ¦ print x, "\\n"; ¦ print x;» return x;',
        order_of_printing='«print "a"; print "b"; ¦ print "a"; pass; print "b"; ¦ print "b"; print "a";»'
        "return x;",
    )
)
def test_what_a_call_may_do(text):
    assert_tells_apart(f"{SHARED} func F(x: bits(8)) => bits(8) begin {text} end;")


@pytest.mark.parametrize(
    "write",
    [
        "G = '1111';",
        "G[0] = '1';",
        "G[if p then 1 else 2] = '1';",
        "G.low = '11';",
        "G.[high, low] = '1111';",
        "G.(high, low) = ('11', '11');",
        "(-, G) = (1, '1111');",
        "case p of when TRUE => G = '1111'; otherwise => pass; end;",
        "repeat G = '1111'; until TRUE;",
        "Put() = '1111';",
    ],
)
def test_every_way_to_write_a_global_is_seen(write):
    assert_tells_apart(f"""
    var G: bits(4) {{ [1:0] low, [3:2] high }}; var H: bits(4);
    accessor Put() <=> v: bits(4) begin getter return H; end; setter G = v; end; end;
    func Write(p: boolean) begin {write} end;
    func F(p: boolean) => bits(4) begin
        «let a = G; Write(p); ¦ var a = G; Write(p); ¦ Write(p); let a = G;» return a; end;""")


@pytest.mark.parametrize(
    **cases(
        overloads_on_one_line="""type C of enumeration { A, B };
        func K(x: integer {0..1}) => integer begin return 1; end; """
        """func K(x: C) => integer begin return 2; end;
        func F(p: boolean) => integer begin
            return «K(if p then 0 else 1) ¦ 0 + K(if p then 0 else 1) ¦ K(if p then A else B)»; end;""",
        a_new_overload="""func K(x: integer) => integer begin return x; end;
        « ¦ func K(x: boolean) => integer begin return 0; end;»
        func F(x: integer) => integer begin return K(«x ¦ x ¦ x > 0»); end;""",
        an_implementation="""impdef func K(x: integer) => integer begin return x + x; end;
        « ¦ implementation func K(x: integer) => integer begin return 2 * x; end; ¦
            implementation func K(x: integer) => integer begin return x; end;»
        func F(x: integer) => integer begin return K(x); end;""",
        a_global_called_result="""var result: bits(8);
        func K(x: bits(8)) => bits(8) begin result = x; return NOT x; end;
        func F(x: bits(8)) => bits(8) begin let a = K(x); return «a ¦ a + 0 ¦ result»; end;""",
        a_global_called_fails="""var fails: boolean; func K(p: boolean) begin fails = p; end;
        func F(p: boolean) => boolean begin K(p); return «fails ¦ !!fails ¦ FALSE»; end;""",
        a_function_called_cell="""func cell() => integer begin return G; end; var G: integer;
        func F() => integer begin return cell() + «0 ¦ 0 * 1 ¦ 1»; end;""",
        a_setter="""var G: bits(8);
        accessor A() <=> v: bits(8) begin getter return G; end; setter G = «v ¦ v + 0 ¦ v + 1»; end; end;
        func F(x: bits(8)) begin A() = x; end;""",
        one_width_of_a_callee="""func K{N}(x: bits(N)) => bits(N) begin
            return «x ¦ if N == 4 then NOT x else x ¦ if N == 8 then NOT x else x»; end;
        func F(x: bits(8)) => bits(8) begin return K{8}(x); end;""",
        one_arm_of_a_callee="""func K(n: integer, x: bits(8)) => bits(8) begin
            if n == 0 then return «x ¦ x ¦ NOT x»; else return «x ¦ NOT x»; end; end;
        func F(x: bits(8)) => bits(8) begin return K(0, x); end;""",
        a_guard_hides_a_change="""func K(x: integer) => integer begin return «x ¦ Abs(x) ¦ Max(x, 1)»; end;
        func F(x: integer) => integer begin return if x >= 0 then K(x) else 0; end;""",
        a_narrower_argument="""func K(x: integer {0..«9 ¦ 7 ¦ 6»}) => integer begin return x; end;
        func F(x: integer {0..7}) => integer begin return K(x); end;""",
        a_type_that_a_function_computes="""pure func W() => integer {0..9} begin return «4 ¦ 2 + 2 ¦ 8»; end;
        func F(x: integer) => integer begin return x as integer {0..W()}; end;""",
        recursion="""func F(n: integer) => integer begin
            if «n <= 0 ¦ n < 1 ¦ n < 2» then return 0; end; return n + F(n - 1); end;""",
        mutual_recursion="""func F(n: integer) => boolean begin return n <= 0 || Odd(n - 1); end;
        func Odd(n: integer) => boolean begin return «n > 0 ¦ n >= 1 ¦ n >= 0» && F(n - 1); end;""",
    )
)
def test_which_function_is_called(text):
    assert_tells_apart(text)


@pytest.mark.parametrize(
    **cases(
        recursion_limit="""func F(n: integer) => integer recurselimit «4 ¦ 2 + 2 ¦ 5» begin
            return if n <= 0 then 0 else F(n - 1); end;""",
        endless_recursion="func F(n: integer) => integer begin « ¦ pass; ¦ - = F(n);» return n; end;",
        choices="""func F() => bits(2) begin let a = ARBITRARY: bit; let b = ARBITRARY: bit;
            return «a :: b ¦ (a :: b) + 0 ¦ a :: a»; end;""",
        choices_in_a_callee="""func K() => bit begin return ARBITRARY: bit; end;
        func F() => bits(2) begin let a = K(); return a :: «K() ¦ (K() + 0) ¦ a»; end;""",
        range_of_a_choice="""func F() => integer begin
            return ARBITRARY: integer {«0..2 ¦ 0, 1, 2 ¦ 0, 2»}; end;""",
    )
)
def test_differences_that_no_replay_shows(text):
    assert not finding(text, WRONG).same
    assert finding(text).same


def test_nothing_is_kept_that_rested_on_a_false_assumption():
    text = """func F(n: integer) => integer begin return if n <= 0 then «0 ¦ 1» else Above(n - 1); end;
    func Above(n: integer) => integer begin return F(n); end;"""
    compared = comparison(text)
    assert compared.of_name("F").standing is Standing.DIFFERS
    assert not compared.of_name("Above").same


def test_any_failure_is_as_good_as_another():
    assert_tells_apart("""var G: integer;
    func F(x: integer) begin «assert x > 0; ¦ G = 1; if x <= 0 then unreachable; end; ¦ pass;» G = x; end;""")
