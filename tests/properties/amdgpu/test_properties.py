from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from concrete.amdgpu import waterfall
from concrete.amdgpu.vocabulary import Bank, Wave
from properties import riscv_fli
from symbolic.amdgpu import widening
from tests.properties.amdgpu.faults import FAULTS
from tests.properties.amdgpu.harness import Fault, any_words, assert_models_agree, assert_refutes, broken
from tests.session import SOLVER
from tileproof.proving.amdgpu_suite import MODELS, SUITE
from tileproof.proving.engine import check, refuted_claim

PROPERTIES = {prop.name: prop for prop in SUITE.properties}
LAWS_THAT_FAIL = {
    "bank-union-idempotent": "two-masks",
    "bank-union-selective": "third-bank",
    "bank-bool-union-selective": "third-bank",
    "bank-union-absorption": "no-lattice",
    "bank-bool-union-distributive": "lone-mask",
    "phi-bank-fold": "forced-vgpr",
    "phi-bank-associative": "three-banks",
}
KNOWN = LAWS_THAT_FAIL | {"vector-index-element": "lost-offset", "sext-inreg-value": "wrong-half"}


@pytest.mark.parametrize("name", PROPERTIES)
def test_property_is_proved_outside_its_known_defect(name):
    found = [(r.verdict, r.known) for r in check(PROPERTIES[name], MODELS, SOLVER)]
    assert found == [("refuted", KNOWN.get(name))] * (name in KNOWN) + [("proved", None)]


@pytest.mark.parametrize("name", LAWS_THAT_FAIL)
def test_a_failing_law_is_excused_only_where_it_fails(name):
    prop = PROPERTIES[name]
    for banks in product(Bank, repeat=3):
        scenario = prop.domain.replay(prop.op, MODELS, {"inputs": dict(zip("abc", banks, strict=True))})
        fails, excused = refuted_claim(prop, scenario) is not None, prop.defects[0].condition(scenario)
        # An unassigned input forces VGPR, which the fold may happen to give as well.
        by_chance = (
            name == "phi-bank-fold" and MODELS.concrete.banks.phi(banks) == Bank.VGPR and Bank.NONE in banks
        )
        assert fails == excused or (excused and by_chance), banks


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("bank-union-idempotent", {"a": Bank.VCC}),
        ("vector-index-element", {"elements": 2, "bank": Bank.SGPR, "base": 0, "offset": 1}),
        ("sext-inreg-value", {"size": 33, "value": 1}),
    ],
)
def test_the_smallest_case_of_a_defect(name, inputs):
    assert check(PROPERTIES[name], MODELS, SOLVER)[0].counterexample["inputs"] == inputs


@pytest.mark.parametrize("name", KNOWN)
def test_the_solver_finds_a_defect_unaided(name):
    prop = PROPERTIES[name]
    [result] = check(replace(prop, defects=()), MODELS, SOLVER)
    assert result.verdict == "refuted"
    assert prop.defects[0].condition(prop.domain.replay(prop.op, MODELS, result.counterexample))


def test_a_mended_lowering_is_reported_as_fixed():
    mend = Fault(
        "",
        widening,
        "bits.extract(value, 0, 32), bits.extract(value, 0, 32)",
        "bits.extract(value, 0, 32), bits.extract(value, 32, 32)",
        [],
    )
    [result] = check(PROPERTIES["sext-inreg-value"], broken(mend, MODELS), SOLVER)
    assert (result.verdict, result.fixed) == ("proved", ["wrong-half"])


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_broken_model_is_refuted(fault):
    assert fault.refuted_by
    for name in fault.refuted_by:
        assert_refutes(PROPERTIES[name], fault, MODELS)


def test_every_property_has_a_broken_model():
    assert {name for fault in FAULTS for name in fault.refuted_by} == set(PROPERTIES)


def test_names_are_unique():
    assert len(PROPERTIES) == len(SUITE.properties)
    assert not {prop.op for prop in SUITE.properties} & {prop.op for prop in riscv_fli.SUITE.properties}


@pytest.mark.parametrize("name", [name for name in PROPERTIES if not name.startswith("waterfall")])
@given(data=st.data())
def test_models_agree(name, data):
    assert_models_agree(PROPERTIES[name], MODELS, data, any_words)


@pytest.mark.parametrize("name", [name for name in PROPERTIES if name.startswith("waterfall")])
@settings(max_examples=settings().max_examples // 5)
@given(data=st.data())
def test_waterfall_models_agree(name, data):
    assert_models_agree(PROPERTIES[name], MODELS, data, any_words)


@given(st.data(), st.sampled_from([32, 64]), st.booleans())
def test_the_whole_loop_does_what_the_induction_says(data, count, scc):
    values = st.sampled_from([0, 1, 1 << 32, 1 << 127, 1 << 128, 1 << 159])
    lanes, mask = data.draw(st.lists(values, min_size=count, max_size=count)), data.draw(any_words(count))
    before = Wave(mask, scc, 0, False, 0, (7,) * count, (0,) * count)
    after, trips = waterfall.run(before, (128, 32), lanes, scc_live=True)
    active = tuple(mask >> lane & 1 for lane in range(count))
    assert (after.exec, after.scc, after.runs) == (mask, scc, active)
    assert after.results == tuple(own if on else 7 for own, on in zip(lanes, active, strict=True))
    assert trips == max(1, len({own for own, on in zip(lanes, active, strict=True) if on}))
