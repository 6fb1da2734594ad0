"""Broken models and cross-checks for any system whose inputs are all picked by name."""

import inspect
from types import ModuleType, SimpleNamespace
from typing import NamedTuple

from hypothesis import strategies as st

from symbolic.claims.free_inputs import Picks
from symbolic.claims.scenario import Models, Scenario
from symbolic.terms.dag import BOOL, INT, Bits, Substitution
from tests.session import SOLVER
from tileproof.proving.engine import check, refuted_claim


class Fault(NamedTuple):
    """An edit to the source of a symbolic model, and the properties that must each refute it."""

    name: str
    module: ModuleType
    old: str
    new: str
    refuted_by: list[str]


def broken(fault, models):
    """The edited model, which also replays its own counterexamples, on constants."""
    source = inspect.getsource(fault.module)
    assert source.count(fault.old) == 1, f"{fault.old!r} must occur once in {fault.module.__name__}"
    edited = ModuleType(fault.module.__name__)
    exec(source.replace(fault.old, fault.new), vars(edited))
    if models.symbolic is not fault.module:
        topics = vars(models.symbolic).items()
        edited = SimpleNamespace(**{name: edited if old is fault.module else old for name, old in topics})
    return Models(edited, edited)


def assert_refutes(prop, fault, models):
    mutant = broken(fault, models)
    result = check(prop, mutant, SOLVER)[-1]
    assert (result.verdict, result.known) == ("refuted", None), result.reason
    assert refuted_claim(prop, prop.domain.replay(prop.op, mutant, result.counterexample))
    assert not refuted_claim(prop, prop.domain.replay(prop.op, models, result.counterexample))


class _Recorder:
    def __init__(self, target, calls):
        self._target, self._calls = target, calls

    def __getattr__(self, name):
        found = getattr(self._target, name)
        if not callable(found):
            return _Recorder(found, self._calls)

        def call(*args):
            self._calls.append((name, found(*args)))
            return self._calls[-1][1]

        return call


def _calls(prop, model, pick, split):
    calls = []
    list(prop.check(Scenario(prop.op, _Recorder(model, calls), pick, None, split)))
    return calls


def _evaluated(value, evaluate):
    if isinstance(value, tuple | list):
        return [_evaluated(part, evaluate) for part in value]
    return evaluate(value)


def assert_models_agree(prop, models, data, words):
    """On drawn inputs, every term that the property gets from the symbolic model has the plain one's value.

    `words(width)` is the strategy for a bit-vector.
    """
    split, pick = data.draw(st.sampled_from(prop.domain.splits(prop.op, models))), Picks()
    terms = _calls(prop, models.symbolic, pick, split)
    values, families = {}, {}
    for name, variable in pick.variables.items():
        if variable.sort is BOOL:
            values[variable] = data.draw(st.booleans())
        elif variable.sort is INT:
            near = st.integers(variable.lo, min(variable.lo + 2, variable.hi))
            values[variable] = data.draw(near | st.integers(variable.lo, variable.hi))
        else:
            # The lanes of a wave share a few values, some of them one bit apart.
            family = name.rstrip("0123456789"), variable.width
            if family not in families:
                one, other = data.draw(words(variable.width)), data.draw(words(variable.width))
                flipped = one ^ 1 << data.draw(st.integers(0, variable.width - 1))
                families[family] = st.sampled_from([one, other, flipped])
            values[variable] = Bits(variable.width, data.draw(families[family]))
    plain = _calls(prop, models.concrete, Picks(pick.inputs(values)), split)
    assert plain
    assert _evaluated(terms, Substitution(values)) == _evaluated(plain, lambda value: value)


def any_words(width):
    edges = [0, 1, 2, 15, 1 << width - 1, (1 << width) - 1]
    return st.sampled_from([edge % (1 << width) for edge in edges]) | st.integers(0, (1 << width) - 1)
