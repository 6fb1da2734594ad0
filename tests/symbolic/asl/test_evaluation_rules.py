"""Programs on which a looser reading of ASL's evaluation rules would give another result.

Each is well-typed. If ASLREF names ASLRef's binary, each is replayed on it as well.
"""

import pytest

from symbolic.asl.errors import UnsupportedAsl
from symbolic.terms.dag import BOOL, variable
from tests.symbolic.asl.support import (
    FAILS,
    assert_agree,
    ending_of,
    ending_on_aslref,
    executor,
    free_integer,
    free_run,
)

DECLARATIONS = """
type Cell of record { f: integer, word: bits(8), inner: array [[2]] of integer };
type Twin of Cell;
type Flags of bits(8) { [7:4] high { [0] odd }, [3:0] low };
type Base of exception { code: integer };
type Derived of Base;
type Lookalike of exception { code: integer };
type Colour of enumeration { Red, Green };
type Hue of Colour;
type Spread of record { a: integer {-3..5}, b: array [[2]] of integer {8, 4, 2} };
config FIVE: integer {1..9} = 5;
var a: array [[4]] of integer;
var grid: array [[4]] of array [[4]] of integer;
var cells: array [[4]] of Cell;
var flags: array [[4]] of Flags;
var g: integer;
var n: integer;
var stored: Flags;
func Say(x: integer) => integer begin print x; return x; end;
func Next() => integer begin n = n + 1; return n - 1; end;
func Indirect() => integer begin return Next(); end;
func Alloc() => integer begin a[[3]] = 9; cells[[3]].f = 9; cells[[0]].word = Ones{8}; return 0; end;
func Raise() => integer begin throw Base {code = 1}; end;
func Move(to_: integer) => boolean begin g = to_; return FALSE; end;
func Nibble() => bits(4) begin print "F"; stored.high = '1111'; return '0101'; end;
func Name(x: Cell) => string begin return "cell"; end;
func Name(x: Twin) => string begin return "twin"; end;
func Name(x: Base) => string begin return "base"; end;
func Name(x: Derived) => string begin return "derived"; end;
func Name(x: (Twin, integer)) => string begin return "pair of twin"; end;
func Name(x: (Cell, integer)) => string begin return "pair of cell"; end;
func Name(x: Colour) => string begin return "colour"; end;
func Depth(k: integer) => integer recurselimit 3 begin return if k == 0 then 0 else 1 + Depth(k - 1); end;
accessor Register(i: integer) <=> value: Flags begin
    getter print "G"; return stored; end;
    setter print "S"; stored = value; end;
end;
"""

ASSIGNMENTS = {
    "a[[Alloc()]] = 1; print a[[0]], a[[3]];": "10",
    "a[[0]] = Alloc() + 1; print a[[0]], a[[3]];": "19",
    "cells[[Next()]].f = 7; print n, cells[[0]].f, cells[[1]].f;": "207",
    "cells[[Indirect()]].inner[[1]] = 7; print n, cells[[2]].inner[[1]];": "37",
    "cells[[0]].f = 5; cells[[Next()]].word[0] = '1'; print n, cells[[2]].f, cells[[2]].word;": "300x01",
    "cells[[Alloc()]].f = 1; print cells[[3]].f, cells[[0]].word;": "90x00",
    "cells[[0]].inner[[Alloc()]] = 1; print cells[[3]].f, cells[[0]].word;": "90xff",
    "grid[[Say(1)]][[Say(2)]] = Say(3); print grid[[1]][[2]];": "31213",
    "grid[[n]][[Next()]] = 7; print grid[[0]][[0]], grid[[1]][[0]];": "07",
    "flags[[Say(1)]].high.odd = '1'; print flags[[1]];": "1110x10",
    "var mine = cells; mine[[Next()]].f = 7; print n, mine[[1]].f;": "27",
    "n = 3; cells[[Next()]].f = 7;": FAILS,
    "g = 4; try grid[[g]][[Raise()]] = 1; catch when Base => print 0; end;": FAILS,
    "try a[[Raise()]] = Say(1); catch when Base => print a[[0]]; end;": "10",
    "(g, a[[g]]) = (2, 7); print a[[0]], a[[2]];": "07",
    "(a[[Say(1)]], cells[[Say(2)]].f) = (Say(3), Say(4));": "34122",
    "try (g, a[[Raise()]], n) = (1, 2, 3); catch when Base => print g, n; end;": "10",
    "Register(0)[3:0] = Nibble(); print stored;": "GFS0x05",
    "Register(Say(1)).low = Nibble(); print stored;": "1GF1S0x05",
    "Register(Say(1)).[low, high] = Nibble() :: '0011'; print stored;": "1GF1S0x35",
    "Register(Say(1)) = Say(2)[7:0]; print stored;": "21S0x02",
    "try Register(0).low = Raise()[3:0]; catch when Base => print 0; end;": "G0",
    "var x = '1111'; let w = 0 as integer {0..1}; g = 1; x[3:0, g +: w] = '0000';": FAILS,
}
EXPRESSIONS = {
    "print Say(1) + Say(2) * Say(3);": "1237",
    "print a[[Alloc() + 3]], a[[3]];": "09",
    "print n + Next() + n, Min(Say(2), Say(1));": "2111",
    "let c = Cell {word = Say(1)[7:0], inner = cells[[0]].inner, f = Say(2)};": "12",
    "print Say(1) == 2 && Say(3) == 3, Say(4) == 4 || Say(5) == 5, Say(6) == 0 ==> Say(7) == 7;": (
        "146FALSETRUETRUE"
    ),
    "print (Say(1) == 0) <=> (Say(2) == 0);": "12TRUE",
    "let w = -1 as integer {-1..1}; try - = ZeroExtend{w}(Raise()[0]); catch when Base => print 0; end;": "0",
    "print 1 + 2 as integer IN {3} IN {TRUE}, '10' as bits(2)[1], ARBITRARY: Spread.a;": "TRUE0x1-3",
    "print (NOT stored) as Flags.high.odd :: '0', a as array [[4]] of integer[[1]] + 1;": "0x21",
    "print '1' :: '0' == '1x' != FALSE && '10' != 'x1';": "TRUE",
    "let k = FIVE - 5; print 1 IN {1, 1 DIVRM k};": FAILS,
}
CASES = {
    "g = 1; case g of when 1 where Move(2) => print 1; when 2 => print 2; otherwise => print 0; end;": "2",
    "g = 1; case g of when 1 where Move(2) => print 1; when 1 => print 2; end;": FAILS,
    "g = 1; case (g) of when 1 where Move(2) => print 1; when 2 => print 2; otherwise => print 0; end;": "0",
    "g = 1; case g + 0 of when 1 where Move(2) => print 1; when 1 => print 2; end;": "2",
    "case g of when 1 where Move(2) => print 1; when 0 => print g; end;": "0",
    "case Next() of when 1 => print 1; when 2 => print 2; otherwise => print n; end;": "1",
}
NAMED_TYPES = {
    "try throw Derived {code = 1}; catch when Base => print 1; when Derived => print 2; end;": "2",
    "try throw Base {code = 1}; catch when Derived => print 1; otherwise => print 2; end;": "2",
    "try throw Derived {code = 1}; catch when Base => print 1; end;": FAILS,
    "try throw Derived {code = 7} as Base; catch when e: Base => print e.code, Name(e); end;": "7base",
    "try throw Base {code = 7} as Lookalike; catch when Base => print 1; otherwise => print 2; end;": "2",
    "var t: Twin; print Name(t), Name(cells[[0]]), Name(t as Cell), Name(Derived {code = 0});": (
        "twincellcellderived"
    ),
    "var t: Twin; print Name((t, 0)), Name(Red);": "pair of twincolour",
    "var t: Twin; t.f = 3; let c: Cell = if g == 0 then t else cells[[0]]; print c.f, Name(c);": "3cell",
}
FIRST_VALUES = {
    "print ARBITRARY: integer {-3..5}, ARBITRARY: integer {8, 4, 2};": "-38",
    "print ARBITRARY: integer {3..1, 7..9};": "7",
    "let s = ARBITRARY: Spread; print s.a, s.b[[1]], (ARBITRARY: (Hue, integer {2, 1})).item1;": "-382",
    "var s: Spread; var x: integer {-2, 2}; var y: integer {-9..-4}; print s.a, s.b[[1]], x, y;": "022-4",
    "let k = FIVE - 9; - = ARBITRARY: integer {0..k};": FAILS,
}
LIMITS = {
    "for i = 1 to 2 looplimit 2 do print i; end; for i = 1 to 0 looplimit -1 do print i; end;": "12",
    "while Next() < 2 looplimit 2 do print n; end; print n;": "123",
    "while Say(1) == 1 looplimit 1 do print 0; end;": "101" + FAILS,
    "repeat print 0; until Say(1) == 0 looplimit 2;": "0101" + FAILS,
    "g = 2; for i = 0 to g do g = 0; print i; end;": "012",
    "print Depth(2), Depth(2);": "22",
    "print Depth(3);": FAILS,
}
REWRITTEN = {
    "print '11110000'[0 +: FIVE as integer {1..4}];": "0x10",
    "print '11110000'[(FIVE as integer {1..4}) : 2];": "0xc",
    "print '11110000'[7 : FIVE as integer {1..4}];": FAILS,
    "print '11110000'[0 +: (FIVE MOD 8) as integer {1..4}];": FAILS,
    "print '11110000'[0 +: (FIVE DIV 2) * 2];": "0x10",
    "print '11110000'[0 +: FIVE DIV 2];": FAILS,
    "let twice = 2 * FIVE; print '11110000'[2 +: (twice - 2) DIV 2];": "0xc",
    "print 5 as integer {0..(FIVE as integer {1})};": "5",
    "for i = 1 to 2 looplimit FIVE as integer {1} do print i; end;": "12",
    "var b: array [[FIVE as integer {1}]] of integer; print b[[4]];": "0",
    "let x: bits(FIVE as integer {1}) = Ones{FIVE}; print x;": "0x1f",
}
LIBRARY = {
    "print AlignDown('1011', 3), AlignUp('1011', 3), AlignUp('0000', 4);": "0x80x00x0",
    "- = AlignDown('1011', 4);": FAILS,
    "- = AlignDown('0000', 4);": FAILS,
    "- = AlignUp('1011', 4);": FAILS,
    "print AlignDownP2('1011', 4), AlignUpP2('1011', 4), CountLeadingSignBits('11');": "0x00x01",
    "- = CountLeadingSignBits('1');": FAILS,
    "- = ASR('', 0);": FAILS,
    "print LSL('', 0), ROR('', 3), SInt(''), Replicate{0}('10'), HighestSetBit('');": "0x0x00x-1",
}
BODIES = ASSIGNMENTS | EXPRESSIONS | CASES | NAMED_TYPES | FIRST_VALUES | LIMITS | REWRITTEN | LIBRARY

BUMP = "func Bump() => integer begin count = count + 1; return count; end;"
INITIALISERS = {
    f"let x = Bump(); var count: integer = 10; let y = Bump(); {BUMP}": "1112",
    f"let y = Bump(); let x = Bump(); var count: integer; {BUMP}": "12",
    f"let x = Bump() + y; let y = 10 * Bump(); var count: integer; {BUMP}": "1210",
    f"var count: integer; let x = count; let z = Bump(); let y = count; {BUMP}": "00",
    f"var count: integer; let x = z * 0 + count; let z = Bump(); let y = count; {BUMP}": "11",
    'let x = 1; let y = 2; var unread = Hello(); func Hello() => integer begin print "hi"; return 0; end;': (
        "hi12"
    ),
    "let x = 1; let y = 2; var zero: integer; var unread = 1 DIVRM zero;": FAILS,
    "let x = 1; let y = 2; constant C: integer = 3; config UNREAD: integer {1} = C as integer {1};": FAILS,
}


def _program(body, declarations=DECLARATIONS):
    return f"{declarations}\nfunc main() => integer begin\n{body}\nreturn 0; end;\n"


PROGRAMS = [pytest.param(_program(body), ending, id=body) for body, ending in BODIES.items()] + [
    pytest.param(_program("print x, y;", text), ending, id=text) for text, ending in INITIALISERS.items()
]


@pytest.mark.parametrize(("text", "ending"), PROGRAMS)
def test_on_constants(text, ending):
    assert ending_of(text) == ending


@pytest.mark.parametrize(("text", "ending"), PROGRAMS)
def test_on_aslref(text, ending, tmp_path):
    assert ending_on_aslref(text, tmp_path) == ending


@pytest.mark.parametrize("body", ASSIGNMENTS | EXPRESSIONS | CASES | NAMED_TYPES)
def test_on_symbolic_values(body):
    """The counter starts anywhere, and only some inputs run the statements."""
    text = f"{DECLARATIONS} func F(start: integer, p: boolean) begin n = start; if p then {body} end; end;"
    inputs = (free_integer("start", 0, 3), variable("p", BOOL))
    points = [(start, p) for start in range(4) for p in (False, True)]
    observed = ["a", "grid", "cells", "flags", "g", "n", "stored"]
    assert_agree(executor(text), "F", inputs, points, observed=observed)


REFUSED = {
    "var x: bits(FIVE as integer {1});": "this width as it is written",
    "- = '1111'[0 +: (FIVE + 1) DIV 2];": "exact for a sum but not its terms",
    "let half = (FIVE + 1) DIV 2; - = '1111'[0 +: half];": "exact for a sum but not its terms",
    "var x = '11'; x[2 +: 0] = '';": "a write of no bits",
}


@pytest.mark.parametrize("body", REFUSED)
def test_what_has_no_one_result_is_refused(body):
    with pytest.raises(UnsupportedAsl, match=REFUSED[body]):
        ending_of(_program(body))


def test_a_failing_initialiser_fails_every_symbolic_run():
    program = executor("var zero: integer; var unread = 1 DIVRM zero; func F() begin pass; end;")
    for run in (free_run(), free_run()):
        program.call(run, {}, "F")
        assert run.failed is True


def test_a_proof_does_not_pick_one_order_for_initialisers_that_race():
    text = f"var count: integer; let x = Bump(); {BUMP} func F() => integer begin return count; end;"
    assert executor(text + "let y = x + count;").call(free_run(), {}, "F")[0] == 1
    with pytest.raises(UnsupportedAsl, match="whether `x` or `y` is set up first"):
        executor(text + "let y = count;").call(free_run(), {}, "F")


def test_printing_is_refused_if_only_some_inputs_print():
    program = executor("func F(p: boolean) begin if p then print 1; end; end;")
    with pytest.raises(UnsupportedAsl, match="printing"):
        program.call(free_run(), {}, "F", [variable("p", BOOL)], output=print)
