import json
from pathlib import Path

import pytest

from concrete.pto.vocabulary import OPS
from symbolic.kernel.equivalence import SameOperation
from symbolic.kernel.proof import Bound, conclude
from tests.tileproof.pto.example import save
from tileproof.search.witnesses import WitnessSearch
from tileproof.signoff import run
from tileproof.signoff.record import OpVerdict, Verdict


@pytest.fixture
def signoff(command):
    """Takes two specs, or the command's own arguments. Gives the status and the record."""

    def sign(*argv):
        argv = [a if isinstance(a, str) else save(a, ("old", "new")[n]) for n, a in enumerate(argv)]
        status, sign.output, sign.errors = command("signoff", *argv, "-j1", "--json", "out.json")
        return status, json.loads(Path("out.json").read_text()) if status != 2 else None

    return sign


@pytest.fixture
def comparisons(monkeypatch):
    """Each comparison of a whole op answers `equivalent`, unless the test puts other fields under the op."""
    answers = {}

    def compare(pair, op, *more, **how):
        fields = {"by": "solver"} | answers.get(op, {})
        if fields.get("verdict", Verdict.EQUIVALENT) != Verdict.EQUIVALENT:
            return OpVerdict(op, **fields)
        proof = conclude(
            SameOperation(op), (), fields.get("assumptions", ()), map(Bound, fields.get("bounds", ()))
        )
        return OpVerdict(op, Verdict.UNKNOWN, by="solver").proved_by(proof)

    def find(search, name, *more):
        return [] if name in OPS else search_for(search, name, *more)

    search_for = WitnessSearch.find
    monkeypatch.setattr(WitnessSearch, "find", find)
    monkeypatch.setattr(run.verdicts, "compare", compare)
    monkeypatch.setattr(run.property_checks, "affected", lambda *_: [])
    return answers
