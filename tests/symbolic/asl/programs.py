"""Random well-typed ASL programs that branch, loop, fail, return early, throw, and act inside expressions."""

import re

PRELUDE = """
type Colour of enumeration { Red, Green, Blue };
type Cell of record { word: bits(8), count: integer, colour: Colour };
type Flags of bits(8) { [7:4] high, [3, 0] ends };
type Oops of exception { code: integer };
type Worse of Oops;
type Other of exception {-};
var _Total: integer;
var _Flags: Flags;
var _Cells: array [[3]] of Cell;
var _Grid: array [[3]] of array [[3]] of integer;
var _Colour: Colour;
func Act(n: integer) => integer begin
    print n; _Total = _Total + 1; _Cells[[_Total MOD 3]].count = n; _Grid[[n MOD 3]][[1]] = _Total;
    _Flags.high = _Total[3:0]; _Colour = if _Total MOD 2 == 0 then Green else Red;
    if n == 4 then throw Worse {code = _Total}; end;
    return _Total;
end;
accessor Port(n: integer) <=> value: Flags begin
    getter _Total = 2 * _Total; return _Flags + n; end;
    setter _Total = _Total - n; _Flags = value; end;
end;
"""
GLOBALS = ("_Total", "_Flags", "_Cells", "_Grid", "_Colour")

# For each kind of text, the forms that end the recursion and those that go on. `$kind` is a hole, and
# `$Kind` is one in which ASL allows no side effect.
_FORMS = {
    "int": (
        "a | i | a | 0 | 1 | 3 | (-2) | _Total | cell.count",
        """($int + $int) | ($int - $int) | ($int * $small) | ($int DIVRM 3) | ($int MOD ($small + 1))
        | UInt($bits) | SInt($bits) | (if $bool then $int else $int) | Min($int, $int) | Abs($int)
        | _Cells[[$index]].count | ($int << $small) | ($int >> $small) | BitCount($bits) | $call | $call
        | ($int as integer {-300..300}) | ($int DIVRM ($int + i + 2)) | HighestSetBit($bits)
        | $act | _Grid[[$index]][[$index]] | UInt($port)""",
    ),
    "small": ("0 | 2 | UInt(x[1:0]) | (a MOD 4)", "($int MOD 4)"),
    "index": ("0 | 2 | (a MOD 3)", "($int MOD 3) | ($act MOD 3) | ($act MOD 3) | $small"),
    "bits": (
        "x | y | '00001111' | _Flags | cell.word",
        """($bits + $bits) | ($bits - $int) | ($bits AND $bits) | ($bits XOR $bits) | (NOT $bits)
        | ($bits[3:0] :: $bits[$Small +: 4]) | $int[7:0] | LSL($bits, $small) | ASR($bits, $small)
        | ROR($bits, $small) | SignExtend{8}($bits[$Small +: 3]) | ZeroExtend{8}(_Flags.ends)
        | (if $bool then $bits else $bits) | _Cells[[$index]].word""",
    ),
    "colour": ("Red | Blue | cell.colour", "(if $bool then Green else $colour) | _Cells[[$index]].colour"),
    "bool": (
        "p | q | (a > 1) | (x[0] == '1') | (x[7] == '1') | (i == 2)",
        """($int < $int) | ($bits == $bits) | ($bool && $bool) | ($bool ‖ $bool) | ($bool ==> $bool)
        | (!$bool) | ($int IN {0, 2..4}) | ($bits == 'x1xx xx0x') | ($colour == $colour)
        | ($bool <=> $bool)""",
    ),
    "statement": (
        """i = $int; | y = $bits; | q = $bool; | _Total = _Total + $int; | _Flags.ends = $bits[1:0];
        | y[$Small +: 2] = $bits[1:0]; | _Cells[[$index]].count = $int; | cell = _Cells[[$index]];
        | _Cells[[$index]].word[$Small] = '1'; | cell.colour = $colour; | _Cells[[$index]] = cell;
        | (i, y) = ($int, $bits); | assert $Bool ‖ $Bool ‖ $Bool; | let $new: integer = $int; i = i + $new;
        | _Grid[[$index]][[$index]] = $int; | (_Total, _Grid[[$index]][[_Total MOD 3]]) = ($int, $int);
        | Port($int) = $bits; | Port($int).ends = $bits[1:0]; | Port($int)[$Small] = $bits[0];
        | if $bool then $exit end;""",
        """if $bool then\n$block end; | if $bool then\n$block else\n$block $exit end;
        | if $bool then\n$block $exit elsif $bool then\n$block else\n$block end;
        | case $colour of when Red =>\n$block when Green where $bool =>\n$exit otherwise =>\n$block end;
        | case $small of when 0, 3 =>\n$block when <= 2 =>\n$block end;
        | case _Colour of when Red where $act > 2 =>\n$block when Green =>\n$block when - =>\n$block end;
        | for $new = 0 to $Small do\n$block i = i + $new; end;
        | for $new = $Small downto 1 do\n$block i = i - $new; end;
        | for $new = $Small downto 1 looplimit 2 do i = i - $new; end;
        | var $new: integer = $small; while $new > 0 looplimit 2 do\n$block $new = $new - 1; end;
        | var $new: integer = $small; repeat\n$block $new = $new - 1; until $new <= 0 looplimit 3;
        | try\n$block $block catch when $new: Oops =>\ni = i + $new.code; $block end;
        | try\n$block $block catch when Oops =>\n$block when Worse =>\n$block end;
        | try\n$block $exit catch when Other =>\n$block otherwise =>\n$block end;""",
    ),
    "exit": ("return $int; | return i; | throw Oops {code = $int}; | throw Other {-}; | unreachable;",) * 2,
    "block": ("$statement\n | $statement\n$statement\n",) * 2,
}
_ACTS = {"act": ("i", "Act($int)"), "port": ("x", "Port($int)")}


class _Writer:
    def __init__(self, random):
        self.random, self.names, self.functions, self.acts = random, 0, [], True

    def fill(self, template, depths):
        self.names += 1
        template = template.replace("$new", f"v{self.names}").replace("‖", "||")
        return re.sub(r"\$([A-Za-z]+)", lambda hole: self.write(hole[1], depths), template)

    def write(self, kind, depths):
        if kind.istitle():
            outer, self.acts = self.acts, False
            text, self.acts = self.write(kind.lower(), depths), outer
            return text
        if kind in _ACTS:
            return self.fill(_ACTS[kind][self.acts], depths)
        if kind == "call":
            callee = self.random.choice([*self.functions, None]) if self.acts else None
            return self.fill(f"{callee}($int, $bits, $bool)" if callee else "i", depths)
        statements, expressions = depths
        if kind == "statement":
            deeper, depths = statements < 2, (statements + 1, 0)
        else:
            deeper, depths = expressions < 2, (statements, expressions + (kind not in ("block", "exit")))
        forms = _FORMS[kind][deeper and self.random.random() < 0.6]
        return self.fill(self.random.choice(forms.split("|")).strip(" "), depths)


def program(random):
    """Declares `Top(a: integer, x: bits(8), p: boolean) => integer`, which lets no exception out."""
    writer, text = _Writer(random), PRELUDE
    signature = "(a: integer, x: bits(8), p: boolean) => integer"
    for name in ("Leaf", "Middle"):
        start = "var i: integer = a; var y = x; var q = p; var cell = _Cells[[1]];"
        body = writer.fill("$block $statement\nreturn $int + i + UInt(y) + cell.count;", (0, 0))
        text += f"func {name}{signature}\nbegin\n{start}\n{body}\nend;\n"
        writer.functions.append(name)
    handlers = "when e: Oops => return e.code; when Worse => return 998; when Other => return 999;"
    return (
        text
        + f"func Top{signature} begin try return Leaf(a, x, p) + Middle(a, x, p); catch {handlers} end; end;"
    )
