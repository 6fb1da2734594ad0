"""Each property is refuted by a broken model, with a case that the sound model passes."""

from dataclasses import replace
from functools import cache

import pytest

from concrete.pto.vocabulary import OPS
from symbolic.claims.scenario import Models
from symbolic.terms import ops
from tests.properties.pto.bugs import BUGS
from tests.properties.pto.support import named, narrowed
from tests.session import SOLVER
from tileproof.proving import pto_suite as pto
from tileproof.proving.engine import check, refuted_claim


@cache
def refutation(name):
    bug = BUGS[name]
    model, prop = bug.model(), named(bug.property)
    # The buffer's one split takes in its known defect, which would be found first.
    defects = prop.defects if prop.id == "event-capture" else ()

    def claims(scenario):
        for claim in prop.check(scenario):
            if claim.says == bug.refutes:
                yield replace(claim, given=ops.and_(claim.given, bug.among(scenario)))

    quick = narrowed(prop, bug.relevant, defects=defects, check=claims)
    quick.domain.simpler = lambda case: iter(())
    return check(quick, Models(model, model), SOLVER)[-1]


def test_every_way_of_checking_has_a_bug_to_find():
    tested = {named(bug.property).check for bug in BUGS.values()}
    # The hand-written model has no trap context and no ties between events, so other tests break a spec.
    untested = [prop.name for prop in pto.SUITE.properties if prop.check not in tested]
    assert sorted(untested) == ["STORAGE-event-ties", "TPREFETCH-trap-entry"]


@pytest.mark.parametrize("op", OPS)
def test_no_op_goes_without_the_basic_properties(op):
    basic = {"total", "frame", "legality", "models-agree"}
    basic |= {"placement", "padding"} if "destination" in OPS[op] else set()
    assert basic <= {prop.id for prop in pto.SUITE.properties if prop.op == op}


@pytest.mark.parametrize("name", BUGS)
def test_a_broken_model_is_refuted(name):
    bug, found = BUGS[name], refutation(name)
    assert (found.verdict, found.reason, found.known) == ("refuted", bug.refutes, None)
    prop, broken = named(bug.property), bug.model()
    on_broken, on_sound = (
        refuted_claim(prop, prop.domain.replay(prop.op, models, found.counterexample), bug.refutes)
        for models in (Models(broken, broken), pto.models())
    )
    assert on_broken is not None
    assert on_sound is None


def test_a_bug_that_no_small_tile_shows_is_found():
    found = refutation("wraps-far-columns")
    assert found.counterexample["args"]["column_offset"] + found.detail["element"][2] >= 1024
