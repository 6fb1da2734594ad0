"""The transitions that are proved, loop summaries and all, evaluated at the inputs of concrete cases."""

import random
from dataclasses import replace
from itertools import islice, product

import pytest

from concrete.pto import profile
from concrete.pto.races import choices_for_order
from concrete.pto.vocabulary import OPS, Outcome
from symbolic.pto.interface import DESCRIPTOR
from symbolic.pto.pre_states import AMBIENT, free_contents
from symbolic.pto.splits import roles
from symbolic.pto.transition import Transition
from symbolic.running.choices import SHUFFLED
from symbolic.terms import arrays, bits, ops, values
from symbolic.terms.dag import BOOL, INT, is_op, substitute, variable
from tests.session import SOLVER
from tests.symbolic.evaluate import Evaluation
from tileproof.cases.execution import replay
from tileproof.proving import pto_suite as pto
from tileproof.proving.operands import OPERANDS
from tileproof.search.sketches import sketched

MODELS = pto.models()
ROW, COLUMN = (variable(name, INT, 0, 65535) for name in ("looked at row", "looked at column"))


def renumbered(case):
    """With its operands in tiles 0, 1, ..., as in a split, and no event buffer to overflow."""
    numbers = {old: new for new, old in enumerate(dict.fromkeys(case.args[role] for role in roles(case.op)))}
    return replace(
        case,
        args=case.args | {role: numbers[case.args[role]] for role in roles(case.op)},
        tiles={numbers[old]: tile for old, tile in case.tiles.items() if old in numbers},
        globals=case.globals | {profile.CAPTURE: False},
    )


def split_of(case, concrete):
    """None for operands that no split expects."""
    for split in OPERANDS.splits(case.op, MODELS):
        if split.covered is None and all(case.args[role] == number for role, number in split.numbers):
            kinds = (kind.covers(concrete.before.tiles.get(n)) for n, kind in enumerate(split.kinds))
            if all(kinds) and case.operands().get("data_type", split.data_types[0]) in split.data_types:
                return split
    return None


def inputs_of(case, concrete, t):
    """The value of each of the transition's variables."""
    point = {}

    def match(term, value):
        if isinstance(term, tuple):
            for pair in zip(term, value, strict=True):
                match(*pair)
        elif is_op(term, "var"):
            point[term] = values.as_term(value) if values.is_long(value) else value
        elif is_op(term, "wide"):
            point[term.args[0]] = arrays.bit_array(value)
        elif is_op(term, "table") and term.args[0] not in point:
            match(term.args[0], term.args[1] + term.args[2:].index(value))

    for name, value in AMBIENT.items():
        match(value, concrete.before.fields[name])
    for name, value in concrete.args.items():
        match(t.args[name], value)
    for number in case.tiles:
        tile, free = concrete.before.tiles.get(number), free_contents(t.model, f"tile{number}")
        for name in DESCRIPTOR:
            match(t.before.tiles.get(number)[name], tile[name])
        for name in free:
            match(free[name], tile[name])
        point[variable(f"tile{number}.written", BOOL)] = tile.contents_defined
    return point


def samples(op, outcome):
    rng = random.Random(op)
    for _ in range(300):
        case = renumbered(sketched(rng, op))
        concrete = replay(case, MODELS.concrete, Transition)
        small = all(tile.capacity <= 256 for tile in case.tiles.values())
        if small and concrete.outcome == outcome and (split := split_of(case, concrete)):
            yield case, split


def backwards(function, count, position):
    assert function is SHUFFLED
    return count - 1 - position


def outcomes(op):
    return [Outcome.ok, Outcome.illegal, *([Outcome.fault] if op[0] == "M" or op == "TPREFETCH" else [])]


@pytest.mark.parametrize(
    ("op", "outcome"),
    [(op, each) for op in OPS for each in outcomes(op)],
    ids=lambda x: getattr(x, "name", x),
)
def test_a_summarised_transition_gives_the_concrete_result(op, outcome):
    found = list(islice(samples(op, outcome), 2 if outcome == Outcome.ok else 1))
    assert found
    for case, split in found:
        lanes = replay(case, MODELS.concrete, Transition).after.trace.count
        case = replace(case, choices=choices_for_order(list(reversed(range(lanes)))))
        concrete = replay(case, MODELS.concrete, Transition)
        t = OPERANDS.scenario(op, MODELS, split, SOLVER)
        at = Evaluation(inputs_of(case, concrete, t), backwards)
        assert not t.prover.bounds
        assert all(map(at, t.prover.assumptions))
        assert at(t.outcome) == outcome
        if outcome == Outcome.illegal:
            continue
        for name in ("fault", "fault_address", "ring", "reserved"):
            assert at(t.after.fields[name]) == concrete.after.fields[name], name
        assert at(t.after.trace.count) == lanes
        for n in range(lanes):
            access = concrete.after.access(n)
            assert values.map_terms(t.after.access(n), at) == access
            for address in range(bits.uint(access.address) - 1, bits.uint(access.address) + 9):
                assert at(t.after.byte(address)) == concrete.after.byte(address), address
        if "destination" in t.args:
            element, result = t.result.element(ROW, COLUMN), concrete.result
            rows, columns = (
                min(result.valid_rows + 1, result.rows),
                min(result.valid_columns + 1, result.columns),
            )
            for row, column in product(range(rows), range(columns)):
                there = tuple(at(substitute(part, {ROW: row, COLUMN: column})) for part in element)
                assert there == result.element(row, column), (row, column)


def elements(t, concrete, role, view, extra=0):
    """That a tile's first elements are those of the concrete run."""
    ours, theirs = (getattr(each, view).tile(role) for each in (t, concrete))
    rows, columns = theirs.valid_rows, min(theirs.valid_columns + extra, theirs.columns)
    return [
        values.equal(ours.element(*at), theirs.element(*at)) for at in product(range(rows), range(columns))
    ]


@pytest.mark.parametrize("op", ["TCONCAT", "TPERMUTE", "TPACK", "MGATHER_MASK", "MSCATTER_MASK", "TPREFETCH"])
def test_grounding_admits_the_concrete_result(op):
    """What the solver is told of storage indices, writers and addresses must not contradict a real run."""
    case, split = next(
        (case, split)
        for case, split in samples(op, Outcome.ok)
        if all(tile.valid[0] * tile.valid[1] <= 4 for tile in case.tiles.values())
    )
    concrete, t = (
        replay(case, MODELS.concrete, Transition),
        OPERANDS.scenario(op, MODELS, split, SOLVER),
    )
    point = inputs_of(case, concrete, t)
    real = [t.ok, *(ops.eq(name, value) for name, value in point.items() if name.sort.kind != "array")]
    for role in roles(op):
        real += elements(t, concrete, role, "before")
    if "destination" in t.args:
        real += elements(t, concrete, "destination", "after", extra=1)
    for n in range(min(concrete.after.trace.count, 2)):
        access = concrete.after.access(n)
        real.append(values.equal(t.after.access(n), access))
        real.append(ops.eq(*(each.after.load(access.address, 1) for each in (t, concrete))))
    assert t.prover.refute(ops.and_(*real), [(0, 0)], most_effort=1).status == "sat"
