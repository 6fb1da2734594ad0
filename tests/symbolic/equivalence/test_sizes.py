"""Fields whose size differs between the revisions can be passed along, and nothing else."""

import pytest

from symbolic.equivalence.comparison import Standing
from tests.symbolic.equivalence.support import WRONG, cases, comparison, finding

PRELUDE = """
constant SIZE = «2048 ¦ 4096»;
constant TAG = «8 ¦ 16»;
type Buffer of record {
    rows: integer {0..99}, tag: bits(TAG), tags: array [[2]] of bits(TAG),
    seen: bits(SIZE), words: array [[SIZE]] of bits(8)
};
var Buffers: array [[4]] of Buffer;
func Copy(to_: integer {0..3}, from: integer {0..3}) begin Buffers[[to_]] = Buffers[[from]]; end;
func Peek(b: Buffer) => integer begin return UInt(b.words[[0]]); end;
"""


def program(body):
    head = "func F(i: integer {0..3}, j: integer {0..3}, c: boolean) => integer"
    return f"{PRELUDE} {head} begin {body} return 0; end;"


@pytest.mark.parametrize(
    **cases(
        descriptor=program(
            "if c then return «Buffers[[i]].rows ¦ 0 + Buffers[[i]].rows ¦ Buffers[[j]].rows»; end;"
        ),
        written_descriptor=program("Buffers[[i]].rows = «2 ¦ 1 + 1 ¦ 3»;"),
        whole_copy=program("«Copy(i, j); ¦ Buffers[[i]] = Buffers[[j]]; ¦ Copy(j, i);»"),
        field_copy=program("if c then Buffers[[i]].words = Buffers[[«j ¦ j ¦ 0»]].words; end;"),
        in_a_loop=program("for n = 0 to 999 do Buffers[[n MOD 4]].seen = Buffers[[«j ¦ j ¦ i»]].seen; end;"),
        read_out_of_reach=program("if i == j && i «!= ¦ != ¦ <=» j then return Peek(Buffers[[i]]); end;"),
    )
)
def test_what_only_passes_them_along_is_compared(text):
    assert finding(text, WRONG).standing in (Standing.UNKNOWN, Standing.UNSUPPORTED)
    found = finding(text)
    assert found.same, found


@pytest.mark.parametrize(
    "body",
    [
        "return UInt(Buffers[[i]].words[[j]]);",
        "return Peek(Buffers[[i]]);",
        "return UInt(Buffers[[i]].seen[0]);",
        "return UInt(Buffers[[i]].tag);",
        "return UInt(Buffers[[i]].tag + j);",
        "return UInt(Buffers[[i]].tags[[0]]);",
        "return Len(Buffers[[i]].seen);",
        "assert Buffers[[i]].tag == Buffers[[j]].tag;",
        "let t = Buffers[[i]].tag as bits(8);",
        'print "" ++ Buffers[[i]].tag;',
        "Buffers[[i]].words[[0]] = Zeros{8};",
        "Buffers[[i]].seen[0] = '1';",
        "Buffers[[i]].tag = Zeros{TAG};",
        "if c then Buffers[[i]].seen = Zeros{SIZE}; end;",
        "var fresh: Buffer; Buffers[[i]] = fresh;",
        "var b = Buffers[[i]]; for n = 0 to 999 do b.tag = Zeros{TAG}; end; Buffers[[i]] = b;",
    ],
)
def test_a_look_or_a_write_is_never_the_same(body):
    assert finding(program(f"if j != 3 then {body} end;")).standing in (
        Standing.UNKNOWN,
        Standing.UNSUPPORTED,
    )


def test_the_global_itself_has_changed():
    assert comparison(PRELUDE).of_name("Buffers").reason == "its size changed"
