"""The symbolic models against ASLRef's recorded results and against the concrete model."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pytest
from hypothesis import given, settings

from concrete.pto.casefile import parse_case
from concrete.pto.results import mismatch, run
from concrete.pto.vocabulary import OPS
from symbolic.asl.spec import Spec
from tests.concrete.test_vectors import OBJECTS
from tileproof.cases.execution import run_case
from tileproof.proving import pto_suite as pto
from tileproof.search.strategies import modelled

VECTORS = [parse_case(obj, place) for place, obj in OBJECTS]


def mismatches(model, op):
    on_model = partial(run_case, model=model)
    ours = [case for case in VECTORS if case.op == op]
    assert ours, f"tests/data/pto.jsonl has no case of {op}"
    return {case.id: why for case in ours if (why := mismatch(case, on_model(case), on_model))}


@pytest.fixture(scope="module")
def binding(pto_spec):
    return pto.models(Spec.load(pto_spec)).symbolic


@pytest.mark.parametrize("op", OPS)
def test_the_symbolic_model_reproduces_the_vectors(op):
    assert mismatches(pto.models().symbolic, op) == {}


@pytest.mark.parametrize("op", OPS)
def test_the_reference_spec_reproduces_the_vectors(binding, op):
    # On top of pytest's frames, the executor's calls keep crossing the end of a chunk of CPython's stack,
    # which maps and unmaps the next one each time. A new thread starts with an empty stack.
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(mismatches, binding, op).result() == {}


@settings(max_examples=settings().max_examples // 5)
@given(modelled("TPERMUTE"))
def test_the_models_agree_with_legality_bypassed(case):
    case = replace(case, bypass_legality=True)
    assert run_case(case, pto.models().symbolic) == run(case)
