"""What ASL means on constants."""

import pytest

from symbolic.running.run import Site, SpecError
from tests.symbolic.asl.support import printed

DECLARATIONS = """
type Colour of enumeration { Red, Green, Blue };
type Shape of enumeration { Round, Flat, };
type Status of bits(8) { [7:4] high { [0] odd }, [0, 3] ends, [2:1] mid: bits(2) { [1] top } };
type Pair of record { left: bits(4), right: bits(2), count: integer {3..9} };
type Oops of exception { code: integer };
type Quiet of exception {-};
config SIZE: integer {1..8} = 2 * HALF;
constant HALF = 2;
var _Log: string;
var _Pairs: array [[SIZE]] of Pair;
var _A, _B: integer {-7..-2, 5};
var _Bank: collection { on: bit, level: bits(3) };
func Note(text: string) => boolean begin _Log = _Log ++ text; return TRUE; end;
func Kind(x: integer) => string begin return "integer"; end;
func Kind(x: Colour) => string begin return "colour"; end;
func Kind(x: Shape) => string begin return "shape"; end;
func Kind{N}(x: bits(N)) => string begin return "bits" ++ N; end;
impdef func Vendor() => integer begin return 1; end;
implementation func Vendor() => integer begin return 2; end;
impdef func Unclaimed() => integer begin return 3; end;
func Doubled{N}(x: bits(N)) => bits(2 * N) begin var y: bits(2 * N); y[N +: N] = x; return y; end;
func Spoil(pair: Pair) => integer begin var mine = pair; mine.count = 9; return mine.count; end;
func Raise(code: integer) => integer begin _A = 5; throw Oops {code = code}; end;
func Depth(n: integer) => integer recurselimit 3 begin return if n == 0 then 0 else 1 + Depth(n - 1); end;
func Vague(n: integer) => integer begin if n > 0 then return 1; end; end;
accessor Left(i: integer) <=> value: bits(4) begin
    setter _Pairs[[i]].left = NOT value; end;
    readonly getter return NOT _Pairs[[i]].left; end;
end;
"""

VALUES = {
    "2 + 3 * 4 ^ 2": "50",
    "-2 ^ 2": "4",
    "1 + 2 == 3 && 2 < 3": "TRUE",
    "1 + if FALSE then 0 else 2 + 3": "6",
    "1 + 2 as integer {3}": "3",
    "!3 IN {4}": "TRUE",
    "2 ^ 100 + 0x1_0": "1267650600228229401496703205392",
    '-7 DIVRM 2, " ", -7 MOD 2, " ", -8 DIV 2, " ", -7 >> 1, " ", 3 << 2': "-4 1 -4 -4 12",
    '1.5 / 0.25, " ", 2.0 ^ -2, " ", 3 * 0.5': "6 1/4 3/2",
    "(FALSE <=> FALSE), (FALSE ==> FALSE), (TRUE ==> FALSE)": "TRUETRUEFALSE",
    "'1111' + 2, '0000' - '0001', NOT '10'": "0x10xf0x1",
    "'1 0' :: '011' :: ''": "0x13",
    "'11001010'[7:6, 0 +: 2, 3]": "0x1d",
    "'11001010'[1 *: 4], '11001010'[:4]": "0xc0xa",
    "(-2)[70:67], 5[0]": "0xf0x1",
    "'1010' == '1x(0)0', '1010' != 'xxx0', '10' IN !{'0x', '11'}": "TRUEFALSETRUE",
    "3 IN {<= 2, 4..6}, 3 IN {>= 3}, 1.5 IN {1.0..2.0}, Red IN {-}": "FALSETRUETRUETRUE",
    '"a\\t\\"" ++ Blue ++ 1 /* not // a comment */ ++ "//"': 'a\t"Blue1//',
    "(1, (2, Green)).item1.item1": "Green",
    "Kind(0), Kind(Red), Kind(Round), Kind{3}('000')": "integercolourshapebits3",
    "Vendor(), Unclaimed()": "23",
    "Doubled{4}('1001')": "0x90",
    "_Pairs[[3]].count, _B, SIZE, _Bank.[on, level]": "3-240x0",
    "(ARBITRARY: integer {4..6}), (ARBITRARY: Pair).count, (ARBITRARY: boolean)": "43FALSE",
    "Depth(2)": "2",
    "_Pairs[[UInt('01'[0])]].count, _Pairs[[Len(SIZE[0])]].right[0]": "30x0",
}


@pytest.mark.parametrize("expression", VALUES)
def test_values(expression):
    assert printed(f"print {expression};", DECLARATIONS) == VALUES[expression]


EFFECTS = {
    'if FALSE && Note("a") then pass; elsif Note("b") || Note("c") then print _Log; end;': "b",
    "let old = _Pairs; _Pairs[[1]].count = 4; print old[[1]].count, _Pairs[[1]].count;": "34",
    "print Spoil(_Pairs[[0]]), _Pairs[[0]].count;": "93",
    "var s: Status; s.high.odd = '1'; s.ends = '10'; s.mid.top = '1'; print s, s.[ends, mid];": "0x150xa",
    "var s: Status; s.[high, mid] = '100111'; print s;": "0x96",
    "var p: Pair; p.[right, left] = '100111'; print p.left, p.right;": "0x70x2",
    "var p: Pair; p.(count, -, right) = (8, 0, '11'); print p.count, p.right;": "80x3",
    "var (a, -, b) = (1, 2, 3); (a, b, -) = (b, a, 0); print a, b;": "31",
    "var t: (integer, boolean); t.item1 = TRUE; print t.item0, t.item1;": "0TRUE",
    "var x = Zeros{8}; x[7, 1:0] = '101'; print x;": "0x81",
    "let x: bits(6) = Ones{}; let y: bits(4) = ZeroExtend{}('11'); print x, y;": "0x3f0x3",
    "Left(1) = '0011'; Left(1)[3] = '1'; print Left(1), _Pairs[[1]].left;": "0xb0x4",
    "for i = 3 downto 1 do print i; end; for i = 1 to 0 looplimit 0 do print i; end;": "321",
    "var n = 0; repeat n = n + 1; until TRUE; while n < 3 looplimit 2 do n = n + 1; end; print n;": "3",
    "for i = 0 to 2 do case i of when - where i != 1 => print i; when 1 => print Red; end; end;": "0Red2",
    "case 2 of when 1, 2 => print 1; when 2 => print 2; end;": "1",
    "case 2 of when 0 => print 0; when >= 1 => print 1; when 2 => print 2; end;": "1",
    "var n = 1; try n = 2; n = Raise(7); catch when e: Oops => print n, e.code, _A; end;": "275",
    "try try throw Quiet {-}; catch when Oops => print 1; end; catch when Quiet => print 2; end;": "2",
    "try throw Quiet {-}; catch when Oops => print 1; otherwise => print 2; end;": "2",
    "if TRUE then let x = 1; print x; end; let x = '1'; println x; pragma anything 1, 2;": "10x1\n",
}


@pytest.mark.parametrize("statements", EFFECTS)
def test_statements(statements):
    assert printed(statements, DECLARATIONS) == EFFECTS[statements]


FAILURES = {
    "assert 1 == 2;": "assertion failed",
    "unreachable;": "unreachable",
    "case Blue of when Red => pass; end;": "no `when` matches",
    "- = 3 as integer {1, 4..5};": "3 is not of type integer {1, 4..5}",
    "- = (1, '11') as (integer, bits(3));": "bits(2) is not of type bits(3)",
    "let n = 2; - = 3 as {0..n};": "3 is not of type integer {0..2}",
    "var n: integer {0..3} = 3; n = n + 1;": "4 is not of type",
    "_Pairs[[0]].count = 2;": "2 is not of type",
    "- = Doubled{3}('11');": "bits(2) is not of type bits(3)",
    "- = UInt{3}('11');": "bits(2) is not of the type",
    "var n: integer {1..0};": "has no values",
    "- = _Pairs[[4]];": "index 4 is out of bounds 0..3",
    "_Pairs[[-1]].count = 3;": "index -1 is out of bounds",
    "- = '1010'[4:3];": "out of bounds",
    "- = '1010'[1:3];": "negative",
    "- = 5[-1];": "out of bounds",
    "var x = '1010'; x[2:1, 1] = '000';": "overlapping slices",
    "- = 7 DIV 2;": "not exact",
    "- = 7 DIVRM 0;": "not positive",
    "- = 7 MOD -2;": "not positive",
    "- = 1.0 / 0.0;": "division by zero",
    "- = 1 << -1;": "negative",
    "- = ZeroExtend{1}('11');": "outside the domain",
    "for i = 0 to 2 looplimit 2 do pass; end;": "loop limit",
    "repeat pass; until TRUE looplimit 0;": "loop limit",
    "throw Quiet {-};": "uncaught exception Quiet",
}


@pytest.mark.parametrize("statement", FAILURES)
def test_failures_name_their_place(statement):
    with pytest.raises(SpecError) as caught:
        printed(f"\n// a comment\n{statement}", DECLARATIONS)
    assert FAILURES[statement] in caught.value.reason
    assert caught.value.site == Site("main", "spec.asl", 3)


@pytest.mark.parametrize(
    ("call", "reason"), [("Depth(3)", "recursion limit"), ("Vague(0)", "ends without returning")]
)
def test_failures_in_a_callee(call, reason):
    with pytest.raises(SpecError, match=reason) as caught:
        printed(f"- = {call};", DECLARATIONS)
    assert caught.value.site.function == call[:5]


def test_an_initialiser_that_writes_another_global_runs_first():
    declarations = """var _N: integer = 1; let BUMPED = Bump();
        func Bump() => integer begin _N = _N + 1; return 0; end;"""
    assert printed("print _N;", declarations) == "2"


def test_results_are_reused_only_if_a_function_really_is_pure():
    declarations = """var _N: integer;
        pure func Twice(x: integer) => integer begin return 2 * x; end;
        pure func Peek() => integer begin return _N; end;
        pure func Liar(x: integer) => integer begin return Peek() + x; end;"""
    body = "for i = 0 to 199 do _N = i; print Liar(1), Twice(i MOD 2); end;"
    assert printed(body, declarations) == "".join(f"{i + 1}{i % 2 * 2}" for i in range(200))


def test_a_tile_sized_array_is_not_copied_by_a_write():
    body = "var a: array [[60000000]] of bits(64); let b = a; a[[7]] = Ones{64}; print a[[7]][0], b[[7]][0];"
    assert printed(body) == "0x10x0"
