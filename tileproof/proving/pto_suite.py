"""The PTO properties as the engine checks them, and the models that it checks them on."""

from dataclasses import asdict, replace
from functools import cache

from properties import pto
from symbolic.asl.spec import Spec
from symbolic.claims.properties import Property, Suite
from symbolic.claims.scenario import Models
from symbolic.pto.model.builtin import Builtin
from symbolic.pto.operands import Operands
from symbolic.pto.spec.binding import Binding
from tileproof.cases.concrete_model import ConcreteModel
from tileproof.proving.operands import OperandDomain


def _checkable(prop: Property) -> Property:
    declared = prop.domain
    if not isinstance(declared, Operands):
        return prop
    return replace(prop, domain=OperandDomain(**asdict(declared)))


SUITE = Suite(pto.SUITE.system, [_checkable(prop) for prop in pto.SUITE.properties])
_HAND_WRITTEN = Models(Builtin(), ConcreteModel())


@cache
def models(spec: Spec | None = None) -> Models:
    """The hand-written pair, or a spec's own ASL, on which its counterexamples also replay."""
    if spec is None:
        return _HAND_WRITTEN
    binding = Binding(spec)
    return Models(binding, binding)
