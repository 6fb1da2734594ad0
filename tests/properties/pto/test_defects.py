"""The solver finds each known defect from a general property, and shrinks it to its smallest case."""

from dataclasses import replace

import pytest

from concrete.pto.casefile import parse_case
from concrete.pto.vocabulary import DataType
from symbolic.pto.splits import roles
from symbolic.terms import ops
from tests.properties.pto.support import named, narrowed
from tests.session import SOLVER
from tileproof.proving import engine
from tileproof.proving import pto_suite as pto


def having(role, test):
    return lambda split: test(split.kinds[dict(split.numbers)[role]])


def four_bit(kind):
    return DataType.S4X2 in kind.data_types and len(kind.data_types) < len(DataType)


def packed(kind):
    return kind.packed is True


def predicate(kind):
    return kind.family == "predicate"


def first(split):
    return True


# For each: a property that shows it, the split to look in, and in its smallest case each operand's
# capacity and valid region. Shrinking leaves the storage defects' cases larger, so EDGES has those.
SMALLEST = {
    "four-bit-index": ("MGATHER-placement", having("indices", four_bit), [(128, 1, 2), (128, 1, 2)]),
    "packed-index": ("MGATHER-placement", having("indices", packed), [(128, 1, 2), (32896, 1, 2)]),
    "packed-source": ("MSCATTER-placement", having("source", packed), [(32896, 1, 2), (128, 1, 2)]),
    "packed-destination": ("MGATHER-total", having("destination", packed), [(32896, 1, 1), (128, 1, 1)]),
    "predicate-index": ("MGATHER-placement", having("indices", predicate), [(128, 1, 1)] * 2),
    "predicate-data": ("MGATHER-placement", having("destination", predicate), [(128, 1, 1)] * 2),
    "undefined-index": ("MGATHER-total", first, [(128, 1, 1)] * 2),
    "xor-lane-overflow": ("TSHUF-total", first, [(128, 3, 1)] * 3),
    "s4-pad": ("TEXTRACT-padding", having("destination", four_bit), [(128, 1, 1)] * 2),
    "stale-carrier-bits": ("TSHUF-clean-carriers", first, [(128, 1, 1)] * 3),
    "cube-elements": ("STORAGE-allocation", "cube".__eq__, None),
    "mask-capacity": ("STORAGE-descriptor-check", "predicate".__eq__, None),
    "mask-index-range": ("STORAGE-index-injective", "predicate".__eq__, None),
    "coherence-rank": ("STORAGE-event-capture", first, None),
}


def outline(found):
    case = parse_case(found.counterexample, "case")
    return [
        (case.tiles[case.args[role]].capacity, *case.tiles[case.args[role]].valid) for role in roles(case.op)
    ]


def test_every_known_defect_is_listed():
    assert {defect.id for prop in pto.SUITE.properties for defect in prop.defects} == SMALLEST.keys()


@pytest.mark.parametrize("id", SMALLEST)
def test_a_known_defect_has_its_smallest_case(id):
    name, relevant, smallest = SMALLEST[id]
    prop = named(name)
    (defect,) = [each for each in prop.defects if each.id == id]

    def claims(s):
        """Only inside the defect, since the proof outside it is for `pytest proofs`."""
        return (replace(claim, given=ops.and_(claim.given, defect.condition(s))) for claim in prop.check(s))

    found = engine.check(narrowed(prop, relevant, check=claims, defects=(defect,)), pto.models(), SOLVER)[0]
    assert (found.verdict, found.known) == ("refuted", id)
    assert smallest is None or outline(found) == smallest


NIBBLES = {"data_type": int(DataType.U4X2), "layout": 0, "capacity": 8320, "valid_rows": 1}
LONG_MASK = {"capacity": 2176, "columns": 1, "valid_columns": 1}
STORES = {f"store{n}": 1 for n in range(15)}
# The smallest inputs that show each storage defect, and what makes them just too small.
EDGES = {
    "cube-elements": ("cube", NIBBLES | {"valid_columns": 1025}, {"valid_columns": 1024}),
    "mask-capacity": ("predicate", {"capacity": 128, "rows": 129, "columns": 1}, {"rows": 128}),
    "mask-index-range": (
        "predicate",
        LONG_MASK | {"rows": 16385, "valid_rows": 16385, "row": 16384},
        {"row": 16383},
    ),
    "coherence-rank": (None, STORES | {"store15": 1}, {"store15": 0}),
}


@pytest.mark.parametrize("id", EDGES)
def test_a_storage_defect_starts_at_its_edge(id):
    (split, inputs, smaller), prop = EDGES[id], named(SMALLEST[id][0])

    def refuted(inputs):
        scenario = prop.domain.replay(prop.op, pto.models(), {"split": split, "inputs": inputs})
        return engine.refuted_claim(prop, scenario) is not None

    assert refuted(inputs)
    assert not refuted(inputs | smaller)
