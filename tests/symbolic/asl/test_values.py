"""Values, states and operations of an ASL program that has nothing of PTO in it."""

import json
from random import Random

import pytest
from hypothesis import find

from concrete.errors import InputError
from symbolic.asl import types
from symbolic.asl.executor import Executor
from symbolic.asl.guard_progress import GuardProgress
from symbolic.asl.operation import COMPLETED, of_function
from symbolic.asl.paths import Variables, shrunk
from symbolic.asl.reads import path_of
from symbolic.asl.spec import Spec
from symbolic.asl.transitions import FAILED, checking_statements, differences, perform
from symbolic.asl.typed_values import free, from_model, random_value, to_datum, well_typed
from symbolic.running.run import Run
from symbolic.solving.solver import Solver
from symbolic.terms import bits, ops, values
from symbolic.terms.dag import subterms
from tileproof.cases.asl_tests import run_test
from tileproof.search.strategies import drawn

TEXT = """
type Colour of enumeration { Colour_Red, Colour_Green, Colour_Blue };
type Cell of record { colour: Colour, size: integer {1, 2, 4}, pair: (boolean, bits(3)) };
var cells: array [[5]] of Cell;
var store: array [[1000]] of bits(16);
var flags: bits(5000);
var total: integer;
var ratio: real;

func Paint(at: integer {0..4}, cell: Cell) => (Colour, integer)
begin
    assert cell.size != 4;
    let old = cells[[at]].colour;
    cells[[at]] = cell;
    for n = 10 to 19 do store[[n]] = Ones{16}; end;
    flags[4000 +: 300] = Ones{300};
    return (old, total + 1);
end;

func Twice{N}(word: bits(N)) => bits(2 * N) begin return word :: word; end;

func Fits(at: integer {0..4}) => boolean
begin
    if total < 0 || cells[[at]].size != 2 then return FALSE; end;
    return store[[700]] == Ones{16} && cells[[at]].colour == Colour_Blue;
end;
"""
SPEC = Spec.from_sources({"paint.asl": TEXT})
EXECUTOR = Executor(SPEC)
GLOBALS = Variables(EXECUTOR)
NAMES = ("cells", "store", "flags", "total", "ratio")
START = {name: EXECUTOR.initial(name) for name in NAMES}


def any_state(rng):
    return {name: random_value(rng, EXECUTOR.global_type(name)) for name in NAMES}


def passes(statements, spec=SPEC):
    return run_test(
        spec, "t.asl", f"func main() => integer begin {' '.join(statements)} return 0; end;"
    ).passed


def painted(text=TEXT, size=2, **state):
    spec = Spec.from_sources({"paint.asl": text})
    operation = of_function(spec.declarations["Paint"][0])
    executor = Executor(spec.with_source("operation.asl", operation.source))
    of = executor.named_type("Cell")
    given = {"c": {"colour": "blue", "size": size, "pair": [True, 5]}}
    cell = Variables(others={"c": of}).with_data({"c": types.base_value(of)}, given)["c"]
    before = Variables(executor).with_data(executor.call(Run(), {}, "Fits", [0])[1], state)
    return perform(executor, operation, [3, cell], before)


@pytest.mark.parametrize("seed", range(10))
def test_a_difference_of_states_is_json_that_rebuilds_the_state(seed):
    before, after = any_state(Random(seed)), any_state(Random(-seed - 99))
    data = json.loads(json.dumps(GLOBALS.changes(before, after)))
    assert values.same_constants(GLOBALS.with_data(before, data), after)


def test_data_is_asl_that_builds_the_state_and_asl_that_asserts_it():
    data = GLOBALS.changes(START, any_state(Random(1)))
    assert passes([*GLOBALS.assignments(data), *GLOBALS.assertions(data)])
    for path in ("cells[", "store[", "flags[", "total", "ratio"):
        left_out = next(each for each in data if each.startswith(path))
        fewer = {each: datum for each, datum in data.items() if each != left_out}
        assert not passes([*GLOBALS.assignments(fewer), *GLOBALS.assertions(data)])


def test_long_runs_are_one_entry():
    assert painted().changes() == {
        "cells[3].colour": "Colour_Blue",
        "cells[3].size": 2,
        "cells[3].pair[0]": True,
        "cells[3].pair[1]": "0x5",
        "flags[3968+:64]": "0xffffffff00000000",
        "flags[4032+:268]": "-0x1",
        "store[10..19]": "0xffff",
    }


@pytest.mark.parametrize(
    ("path", "datum", "message"),
    [
        ("cells[5].size", 1, 'no single value at "cells[5].size"'),
        ("cells[0]", 1, "no single value"),
        ("Paint", 1, "no single value"),
        ("cells[0].size", 3, "cells[0].size: expected a value of type integer {1, 2, 4}, got 3"),
        ("cells[0].colour", "Blew", "is no label of Colour; use one of Colour_Red"),
        ("store[0]", "0x10000", "expected a value of type bits(16)"),
    ],
)
def test_bad_data_is_named(path, datum, message):
    with pytest.raises(InputError) as error:
        GLOBALS.with_data(START, {path: datum})
    assert message in str(error.value)


def test_a_model_reads_back_as_data():
    cells, store = (free(name, EXECUTOR.global_type(name)) for name in ("cells", "store"))
    size = cells.get(1)["size"]
    formula = ops.and_(
        well_typed(cells, EXECUTOR.global_type("cells")),
        size > 2,
        ops.eq(cells.get(1)["colour"], 1),
        ops.eq(values.get(store, 100 + size), bits.const(16, 77)),
    )
    reads = [part for term in subterms([formula]) if term.op == "select" for part in (term, term.args[1])]
    state = GLOBALS.with_data(START, from_model(Solver().check(formula, reads).values))
    shown = [GLOBALS.read(state, path) for path in ("cells[1].size", "cells[1].colour", "store[104]")]
    assert shown == [4, "Colour_Green", "0x4d"]


def test_values_and_data_shrink():
    of = EXECUTOR.named_type("Cell")
    smallest = find(drawn(random_value, of), lambda cell: cell["colour"] != 0)
    assert to_datum(smallest, of) == {"colour": "Colour_Green", "size": 1, "pair": [False, "0x0"]}
    data = GLOBALS.changes(START, any_state(Random(2))) | {"store[3]": "0x1234"}
    assert shrunk(data, lambda each: each.get("store[3]", "0x0") != "0x0") == {"store[3]": "0x1"}


def test_any_function_is_an_operation():
    operation = of_function(SPEC.declarations["Twice"][0], {"N": 4})
    executor = Executor(SPEC.with_source("operation.asl", operation.source))
    transition = perform(executor, operation, [bits.const(4, 5)], {})
    assert (transition.outcome, transition.result) == (COMPLETED, {"returned": "0x55"})
    with pytest.raises(InputError, match="needs a value for `N`"):
        of_function(SPEC.declarations["Twice"][0])
    assert painted(size=4).outcome == FAILED


def test_revisions_are_compared_by_name_and_spelling():
    reordered = TEXT.replace("Colour_Green, Colour_Blue }", "Colour_Blue, Colour_Green }")
    reordered = reordered.replace(
        "colour: Colour, size: integer {1, 2, 4}", "size: integer {1, 2, 4}, colour: Colour"
    )
    assert differences(painted(), painted(reordered)) == []
    grown = TEXT.replace("let old", "extra = TRUE; let old") + "var extra: boolean;"
    assert differences(painted(), painted(grown)) == []
    assert differences(painted(), painted(grown), one_sided=True) == [("extra", None, True)]


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ("10 to 19", "10 to 18", ("store[19]", "0xffff", "0x0")),
        ("10 to 19", "10 to 20", ("store[20]", "0x0", "0xffff")),
        ("total + 1", "0", ("returned[1]", 8, 0)),
        ("size != 4", "size != 2", ("outcome", COMPLETED, FAILED)),
    ],
)
def test_the_test_of_a_difference_passes_only_on_the_old_revision(old, new, difference):
    before, after = painted(total=7), painted(TEXT.replace(old, new), total=7)
    assert differences(before, after) == [difference]
    statements = ["total = 7;", *checking_statements(before, [difference[0]])]
    assert [passes(statements, each.executor.spec) for each in (before, after)] == [True, False]


def test_a_guard_shows_how_far_it_got_and_what_it_read_last():
    progress, state, attempts = GuardProgress(SPEC, ["Fits"]), painted().before, []
    for step in (
        {"total": -1},
        {"total": 0},
        {"cells[1].size": 2},
        {"store[700]": -1},
        {"cells[1].colour": 2},
    ):
        state = GLOBALS.with_data(state, step)
        attempts.append(progress.attempt("Fits", [1], state))
    assert [each.verdict for each in attempts] == [False] * 4 + [True]
    assert [path_of(each.reads[-1]) for each in attempts[:4]] == [
        "total",
        "cells[1].size",
        "store[700]",
        "cells[1].colour",
    ]
    assert attempts[0].position < attempts[1].position < attempts[2].position < attempts[3].position
