"""The comparison of a whole op by itself, with no search for witnesses before it."""

from symbolic.pto.spec.revisions import TextChanges
from tests.tileproof.pto.example import SOLVER
from tileproof.search.witnesses import WitnessSearch
from tileproof.signoff.whole import verdicts
from tileproof.signoff.whole.sides import ModelledSide, SidePair


def pair_of(old, new):
    return SidePair(ModelledSide(old), ModelledSide(new))


def compare(old, new, op, thorough=False, searches=False, solver=SOLVER):
    search = WitnessSearch(old, new, TextChanges(old, new).changed, solver=solver)
    hunt = search.resumed(op, search.find(op) if searches else [])
    return verdicts.compare(pair_of(old, new), op, hunt, solver, thorough)
