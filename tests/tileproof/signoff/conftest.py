import json
from pathlib import Path

import pytest

from concrete.pto.vocabulary import OPS
from symbolic.equivalence.comparison import Standing
from symbolic.kernel.equivalence import SameOperation
from symbolic.kernel.proof import Bound, conclude
from tests.tileproof.pto.example import save
from tileproof.search.witnesses import WitnessSearch
from tileproof.signoff import run
from tileproof.signoff.proofs import Proofs, Proved
from tileproof.signoff.record import ChangeVerdict, OpVerdict
from tileproof.signoff.whole import verdicts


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
        if fields.get("verdict", ChangeVerdict.EQUIVALENT) != ChangeVerdict.EQUIVALENT:
            return OpVerdict(op, **fields)
        proof = conclude(
            SameOperation(op), (), fields.get("assumptions", ()), map(Bound, fields.get("bounds", ()))
        )
        return OpVerdict(op, ChangeVerdict.UNKNOWN, by="solver").proved_by(proof)

    def only_for_others(owner, method, instead):
        real = getattr(owner, method)
        monkeypatch.setattr(
            owner, method, lambda self, name, *more: instead if name in OPS else real(self, name, *more)
        )

    only_for_others(WitnessSearch, "find", [])
    only_for_others(Proofs, "look_closer", Proved(Standing.UNKNOWN))
    prepare = WitnessSearch.prepare
    monkeypatch.setattr(
        WitnessSearch, "prepare", lambda self, names: prepare(self, sorted({*names} - {*OPS}))
    )
    monkeypatch.setattr(verdicts, "compare", compare)
    monkeypatch.setattr(run.property_checks, "affected", lambda *_: [])
    return answers
