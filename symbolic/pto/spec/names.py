"""How the vocabulary meets one revision of the spec: its enumerations, and its functions' parameters."""

from collections.abc import Collection, Mapping
from functools import cache, reduce
from typing import Any

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.vocabulary import DataType, Fault, Layout, Pad
from symbolic.asl import types
from symbolic.asl.errors import UnsupportedAsl
from symbolic.asl.executor import Executor
from symbolic.asl.routines import Signature
from symbolic.pto.spec.functions import DESCRIBING
from symbolic.terms import bits
from symbolic.terms.dag import Int, Term, Value
from symbolic.terms.tables import one_of
from symbolic.terms.values import Array


class MatchedLabels:
    """One of the spec's enumerations, matched to ours by label, whatever their order."""

    def __init__(self, executor: Executor, type_name: str, labels: Mapping[Any, str], other: int = 0) -> None:
        declared = executor.named_type(type_name)
        if not isinstance(declared, types.Enumeration):
            raise InputError(f"the spec's {type_name} is not an enumeration")
        self.shared = {
            member: executor.label(label) for member, label in labels.items() if label in declared.labels
        }
        self.unknown = [label for label in declared.labels if label not in labels.values()]
        members = {label.name: int(member) for member, label in self.shared.items()}
        self._ours = [members.get(label, other) for label in declared.labels]
        self._theirs = [
            self.shared.get(member, types.Label(0, declared.labels[0])) for member in sorted(labels)
        ]

    def theirs(self, ours: Int) -> Int:
        return one_of(ours, self._theirs) if type(ours) is Term else self._theirs[ours]

    def ours(self, theirs: Int) -> Int:
        return one_of(theirs, self._ours)


class Names:
    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self.parameters = cache(self._parameters)
        self.data_type = MatchedLabels(
            executor, profile.DATA_TYPES, {d: f"{profile.DATA_TYPE_}{d.name}" for d in DataType}
        )
        self.layout = MatchedLabels(
            executor, profile.LAYOUTS, {each: f"{profile.LAYOUT_}{each.name}" for each in Layout}
        )
        self.pad = MatchedLabels(executor, profile.PADS, {pad: f"{profile.PAD_}{pad.name}" for pad in Pad})
        faults = {f: f"{profile.FAULT_}{f.name}" for f in (Fault.DataAlignment, Fault.DataPage)}
        self.fault = MatchedLabels(
            executor, profile.FAULTS, {Fault.NoFault: profile.NO_FAULT, **faults}, Fault.Other
        )

    def overload(self, function: str, offered: Collection[str]) -> Signature:
        """The fullest overload whose parameters are all on offer."""
        signatures = self._executor.signatures(function)
        if not signatures:
            raise InputError(f"the spec has no function `{function}`")
        fitting = [each for each in signatures if set(each.parameter_names) <= set(offered)]
        if not fitting:
            missing = next(name for name in signatures[0].parameter_names if name not in offered)
            raise UnsupportedAsl(
                f"the parameter `{missing}` of {function}, which has no known meaning", signatures[0].site
            )
        return max(fitting, key=lambda each: len(each.parameter_names))

    def _parameters(self, function: str) -> dict[str, types.Type]:
        """What we pass to a function of the setup, in order, with the types that it takes."""
        taken = [name for each in self._executor.signatures(function) for name in each.parameter_names]
        signature = self.overload(function, taken)
        return dict(zip(self._meanings(signature), signature.parameter_types, strict=True))

    def _meanings(self, signature: Signature) -> list[str]:
        """What each parameter is given, by the function's own callers.

        ASL binds by position. So the names say only which arguments a function takes, and two parameters
        that change places get each other's arguments, unless their types would stop such a call.
        """
        names, typed = signature.parameter_names, signature.parameter_types
        meanings, order = list(names), (*DESCRIBING, "row", "column")
        for of in typed:
            places = [n for n, other in enumerate(typed) if types.alike(of, other) and names[n] in order]
            for place, name in zip(places, sorted((names[n] for n in places), key=order.index), strict=True):
                meanings[place] = name
        return meanings

    def arguments(self, function: str, offered: Mapping[str, Value]) -> list[Value]:
        signature = self.overload(function, offered)
        return [self.theirs(name, offered[name]) for name in self._meanings(signature)]

    def theirs(self, name: str, ours: Value) -> Value:
        """An argument from our vocabulary, as the spec takes it."""
        if labels := {"data_type": self.data_type, "layout": self.layout, "pad_value": self.pad}.get(name):
            return labels.theirs(ours)
        if isinstance(ours, tuple):  # a word for each PE
            return reduce(
                lambda words, each: words.put(*each), enumerate(ours), Array(len(ours), bits.zeros(64))
            )
        return ours
