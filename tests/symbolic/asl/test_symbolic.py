"""What callers rely on in a symbolic run, beyond its values being right."""

import pytest

from symbolic.asl import types
from symbolic.asl.errors import UnsupportedAsl
from symbolic.running.choices import Recorded, is_choice
from symbolic.running.run import Run, Site
from symbolic.terms import ops, values
from symbolic.terms.dag import BOOL, Bits, subterms, variable
from tests.symbolic.asl.support import executor, free_bits, free_integer, free_run
from tests.symbolic.evaluate import Evaluation

N, P = free_integer("n", 0, 9), variable("p", BOOL)
STATE = """
type Colour of enumeration { Red, Green };
type Tile of record { rows: integer {1, 2, 4..8}, colour: Colour, data: array [[4096]] of bits(8) };
var _Tiles: array [[2]] of Tile;
var _Count: integer;
var _Other: boolean;
"""


def test_what_a_branch_leaves_alone_stays_the_same_object():
    program = executor(STATE + "func F(p: boolean) begin if p then _Tiles[[0]].rows = 2; end; end;")
    before = program.initial("_Tiles")
    after = program.call(free_run(), {}, "F", [P])[1]
    assert list(after) == ["_Tiles"]
    assert after["_Tiles"].get(0)["rows"] is ops.ite(P, 2, 1)
    assert after["_Tiles"].get(0)["data"] is before.get(0)["data"]
    assert after["_Tiles"].get(1) is before.get(1)


def test_the_globals_given_are_not_changed():
    program = executor(STATE + "func F() begin _Count = _Count + 1; end;")
    first = program.call(Run(), {"_Count": 5}, "F")[1]
    second = program.call(Run(), first, "F")[1]
    assert (first["_Count"], second["_Count"]) == (6, 7)


def test_arms_merge_right_nested_and_a_failing_arm_is_left_out():
    program = executor("""func F(n: integer, a: bits(8), b: bits(8), c: bits(8)) => bits(8) begin
        case n of when 0 => return a; when 1 => unreachable; when 2 => return b; when 3 => return c; end;
        end;""")
    run, words = free_run(), [free_bits(name, 8) for name in "abc"]
    value, _ = program.call(run, {}, "F", [N, *words])
    assert value is ops.ite(N == 0, words[0], ops.ite(N == 2, words[1], words[2]))
    assert [n for n in range(10) if not Evaluation({N: n})(run.failed)] == [0, 2, 3]


def test_a_range_check_narrows():
    run = free_run()
    program = executor("func F(n: integer) => integer begin\nreturn n as integer {2..4}; end;")
    value, _ = program.call(run, {}, "F", [N])
    assert (value.lo, value.hi) == (2, 4)
    assert [failure.site for failure in run.failures] == [Site("F", "spec.asl", 2)]


def test_a_call_that_always_fails_is_recorded_not_raised():
    run = free_run()
    value, _ = executor("func F() => bits(3) begin unreachable; end;").call(run, {}, "F")
    assert (value, run.failed) == (Bits(3, 0), True)


def test_an_uncaught_exception_fails_only_the_inputs_that_throw():
    run = free_run()
    text = """type E of exception {-};
        func F(p: boolean) => integer begin if p then throw E {-}; end; return 1; end;"""
    assert executor(text).call(run, {}, "F", [P])[0] == 1
    assert run.failed is P


HOOKED = """
func Store(at: integer, value: integer) begin assert at != 2; _Count = value; end;
func F(n: integer) begin for i = 0 to 2 do if i < n then Store(i, i + 10); end; end; end;
"""


def test_a_hook_keeps_a_ghost_through_branches_and_loops():
    def count(frame, args, proceed):
        assert frame.parameter_names == ("at", "value")
        frame.globals = {**frame.globals, "#stores": frame.globals["#stores"] + 1}
        return proceed([args[0], args[1] * 2])

    run, written = free_run(), []
    options = {
        "hooks": {"Store": count},
        "on_write": lambda name, site: written.append((name, site.function)),
    }
    _, after = executor(STATE + HOOKED).call(run, {"#stores": 0}, "F", [N], **options)
    states = [values.map_terms((after["#stores"], after["_Count"]), Evaluation({N: n})) for n in range(3)]
    assert states == [(0, 0), (1, 20), (2, 22)]
    assert [Evaluation({N: n})(run.failed) for n in (2, 3)] == [False, True]
    assert written == [("_Count", "Store")] * 2


def test_effects_follow_calls_and_every_form_of_assignment():
    program = executor(f"""{STATE} var _Unused: bit;
        func Inner() begin (_Tiles[[_Count]].data[[0]][1], -) = ('1', 0); end;
        func Outer() begin if _Other then Inner(); end; end;  // not _Unused = '1';""")
    assert program.effects(["Outer"]) == ({"_Tiles", "_Count", "_Other"}, {"_Tiles"})


def test_types_and_signatures_are_resolved():
    program = executor(
        STATE + "func F(c: Colour) begin pass; end; func F{N}(x: bits(N), t: Tile) begin pass; end;"
    )
    colour = types.Enumeration("Colour", ("Red", "Green"))
    rows, data = types.Integer(((1, 1), (2, 2), (4, 8))), types.ArrayOf(4096, types.BitVector(8))
    tile = types.RecordOf("Tile", {"rows": rows, "colour": colour, "data": data})
    assert program.global_type("_Tiles") == types.ArrayOf(2, tile)
    assert [(s.parameter_names, s.parameter_types) for s in program.signatures("F")] == [
        (("c",), (colour,)),
        (("x", "t"), (types.BitVector(None), tile)),
    ]
    assert (program.label("Green"), program.label("Green").name) == (1, "Green")


CHOOSING = """func F() => integer begin var sum = 0;
    for i = 0 to 1 do for j = 0 to 1 do if ARBITRARY: boolean then sum = sum + 2 ^ (2 * i + j); end; end; end;
    return sum; end;"""


def test_choices_are_named_by_loop_indices():
    assert executor(CHOOSING).call(Run(choices=Recorded({(0, 1), (1, 1)})), {}, "F")[0] == 0b1010
    value, _ = executor(CHOOSING).call(free_run(), {}, "F")
    assert sum(map(is_choice, subterms([value]))) == 4


def test_a_free_choice_stays_within_a_range_with_gaps():
    value, _ = executor("func F() => integer begin return ARBITRARY: integer {1, 4}; end;").call(
        free_run(), {}, "F"
    )
    assert {Evaluation({}, lambda *_, n=n: n)(value) for n in range(1, 5)} == {1, 4}


UNSUPPORTED = {
    "- = Zeros{n};": "width or length that depends on a symbolic value",
    "- = Real(n);": "a real or a string",
    "- = if n > 3 then 1.0 else 2.0;": "depends on a symbolic condition",
    "- = ARBITRARY: real;": "a free choice of any real",
    "- = 2 ^ (n * 1000);": "exponent or shift that may be above 256",
    "- = 2 ^ (2 ^ 40);": "an integer of more than",
    "var i = n * 1000; while i > 0 do i = i - 1; end;": "still undecided after 256 iterations",
    "- = _Random;": "ARBITRARY in the initial value",
}


@pytest.mark.parametrize("statement", UNSUPPORTED)
def test_what_cannot_be_followed_is_refused_with_its_line(statement):
    program = executor(f"func F(n: integer) begin\n{statement} end; var _Random = ARBITRARY: bit;")
    with pytest.raises(UnsupportedAsl, match=UNSUPPORTED[statement]) as caught:
        program.call(free_run(), {}, "F", [N])
    assert caught.value.site[1:] == ("spec.asl", 2)
