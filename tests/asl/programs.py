"""Random well-typed ASL programs that branch, loop, fail, return early and throw."""

import re

PRELUDE = """
type Colour of enumeration { Red, Green, Blue };
type Cell of record { word: bits(8), count: integer, colour: Colour };
type Flags of bits(8) { [7:4] high, [3, 0] ends };
type Oops of exception { code: integer };
type Other of exception {-};
var _Total: integer;
var _Flags: Flags;
var _Cells: array [[3]] of Cell;
"""
GLOBALS = ("_Total", "_Flags", "_Cells")

# For each kind of text, the forms that end the recursion and those that go on. `$kind` is a hole.
_FORMS = {
    "int": (
        "a | i | a | 0 | 1 | 3 | (-2) | _Total | cell.count",
        """($int + $int) | ($int - $int) | ($int * $small) | ($int DIVRM 3) | ($int MOD ($small + 1))
        | UInt($bits) | SInt($bits) | (if $bool then $int else $int) | Min($int, $int) | Abs($int)
        | _Cells[[$index]].count | ($int << $small) | ($int >> $small) | BitCount($bits) | $call | $call
        | ($int as integer {-300..300}) | ($int DIVRM ($int + 2)) | HighestSetBit($bits)""",
    ),
    "small": ("0 | 2 | UInt(x[1:0]) | (a MOD 4)", "($int MOD 4)"),
    "index": ("0 | 2 | (a MOD 3)", "($int MOD 3) | ($int MOD 3) | $small"),
    "bits": (
        "x | y | '00001111' | _Flags | cell.word",
        """($bits + $bits) | ($bits - $int) | ($bits AND $bits) | ($bits XOR $bits) | (NOT $bits)
        | ($bits[3:0] :: $bits[$small +: 4]) | $int[7:0] | LSL($bits, $small) | ASR($bits, $small)
        | ROR($bits, $small) | SignExtend{8}($bits[$small +: 3]) | ZeroExtend{8}(_Flags.ends)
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
        | y[$small +: 2] = $bits[1:0]; | _Cells[[$index]].count = $int; | cell = _Cells[[$index]];
        | _Cells[[$index]].word[$small] = '1'; | cell.colour = $colour; | _Cells[[$index]] = cell;
        | (i, y) = ($int, $bits); | assert $bool ‖ $bool ‖ $bool; | let $new = $int; i = i + $new;
        | if $bool then $exit end;""",
        """if $bool then\n$block end; | if $bool then\n$block else\n$block $exit end;
        | if $bool then\n$block $exit elsif $bool then\n$block else\n$block end;
        | case $colour of when Red =>\n$block when Green where $bool =>\n$exit otherwise =>\n$block end;
        | case $small of when 0, 3 =>\n$block when <= 2 =>\n$block end;
        | for $new = 0 to $small do\n$block i = i + $new; end;
        | for $new = $small downto 1 looplimit 2 do\n$block i = i - $new; end;
        | var $new = $small; while $new > 0 looplimit 2 do\n$block $new = $new - 1; end;
        | var $new = $small; repeat\n$block $new = $new - 1; until $new <= 0 looplimit 3;
        | try\n$block $block catch when $new: Oops =>\ni = i + $new.code; $block end;
        | try\n$block $exit catch when Other =>\n$block otherwise =>\n$block end;""",
    ),
    "exit": ("return $int; | return i; | throw Oops {code = $int}; | throw Other {-}; | unreachable;",) * 2,
    "block": ("$statement\n | $statement\n$statement\n",) * 2,
}


class _Writer:
    def __init__(self, random):
        self.random, self.names, self.functions = random, 0, []

    def fill(self, template, depths):
        self.names += 1
        template = template.replace("$new", f"v{self.names}").replace("‖", "||")
        return re.sub(r"\$([a-z]+)", lambda hole: self.write(hole[1], depths), template)

    def write(self, kind, depths):
        if kind == "call":
            callee = self.random.choice([*self.functions, None])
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
    handlers = "when e: Oops => return e.code; when Other => return 999;"
    return (
        text
        + f"func Top{signature} begin try return Leaf(a, x, p) + Middle(a, x, p); catch {handlers} end; end;"
    )
