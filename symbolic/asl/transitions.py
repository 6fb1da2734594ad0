"""One run of an operation on constants: what it did, how that differs from another run, and a test of it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from symbolic.asl import types
from symbolic.asl.executor import Executor
from symbolic.asl.operation import REFUSED, Operation
from symbolic.asl.paths import Data, Variables, flattened
from symbolic.asl.routines import Hook
from symbolic.asl.typed_values import Datum, to_datum
from symbolic.asl.types import Type
from symbolic.running.choices import Recorded
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Value

RETURNED, OUTCOME, PRINTED = "returned", "outcome", "printed"
FAILED = 3  # the outcome of a run that trips one of the spec's own checks


def parameter_types(executor: Executor, operation: Operation) -> dict[str, Type]:
    """By each parameter's `variable`, in order. The executor's spec must have the operation's source."""
    [signature] = executor.signatures(operation.entry)
    return dict(zip(signature.parameter_names, signature.parameter_types, strict=True))


@dataclass(frozen=True)
class ConstantTransition:
    executor: Executor
    operation: Operation
    args: Sequence[Value]
    before: Mapping[str, Value]
    after: Mapping[str, Value]
    """The same as `before` if the run failed."""
    outcome: int
    """COMPLETED, REFUSED, FAULTED or FAILED."""
    returned: Value = None
    error: SpecError | None = None
    printed: str = ""

    @cached_property
    def result_type(self) -> Type | None:
        return self.executor.signatures(self.operation.body_function)[0].result

    @cached_property
    def variables(self) -> Variables:
        return Variables(self.executor, {RETURNED: self.result_type} if self.result_type else {})

    @property
    def arguments(self) -> Data:
        """By each parameter's `variable`."""
        formals = parameter_types(self.executor, self.operation)
        return {
            name: to_datum(value, of) for (name, of), value in zip(formals.items(), self.args, strict=True)
        }

    @property
    def result(self) -> Data:
        """`{"returned": value}`, or nothing if no value came back from the body."""
        refused = self.outcome == REFUSED and self.operation.guard != "TRUE"
        if self.result_type is None or self.error or refused:
            return {}
        return {RETURNED: to_datum(self.returned, self.result_type)}

    def changes(self, runs: bool = True) -> Data:
        return self.variables.changes(self.before, self.after, runs)

    def final(self, path: str) -> Datum:
        """A scalar of the state after, or of the returned value. None if this spec has none there."""
        if not self.variables.has(path):
            return None
        keys = self.variables.place(path).keys
        return self.variables.read({RETURNED: self.returned} if keys[0] == RETURNED else self.after, path)


def perform(
    executor: Executor,
    operation: Operation,
    args: Sequence[Value],
    before: Mapping[str, Value],
    choices: Collection[tuple[int, ...]] | Run = (),
    hooks: Mapping[str, Hook] | None = None,
) -> ConstantTransition:
    """`choices` are the loop indices at which ARBITRARY is TRUE, or a run that makes its own."""
    run, output = choices if isinstance(choices, Run) else Run(choices=Recorded(choices)), list[str]()
    try:
        value, after = executor.call(run, before, operation.entry, args, hooks=hooks, output=output.append)
    except SpecError as error:
        return ConstantTransition(
            executor, operation, args, before, before, FAILED, None, error, "".join(output)
        )
    outcome, returned = value if operation.result else (value, None)
    return ConstantTransition(
        executor, operation, args, before, after, outcome, returned, None, "".join(output)
    )


class Difference(NamedTuple):
    path: str
    old: Datum
    new: Datum


def differences(
    old: ConstantTransition, new: ConstantTransition, one_sided: bool = False
) -> list[Difference]:
    """Where two runs of one case end differently, perhaps on two revisions: the outcome, the text, by path.

    Only what either run returned or changed is looked at, so a different reset alone is no difference.
    A place that one revision lacks counts only with `one_sided`, and is None there.
    """
    found = [Difference(OUTCOME, old.outcome, new.outcome)] if old.outcome != new.outcome else []
    if old.error or new.error:
        return found
    found += [Difference(PRINTED, old.printed, new.printed)] * (old.printed != new.printed)
    paths: Data = {}
    for each in (old, new):
        if each.result_type and old.result and new.result:
            base = {RETURNED: types.base_value(each.result_type)}
            paths |= each.variables.changes(base, {RETURNED: each.returned}, runs=False)
        paths |= each.changes(runs=False)
    compared = (Difference(path, old.final(path), new.final(path)) for path in paths)
    return found + [d for d in compared if d.old != d.new and (one_sided or None not in (d.old, d.new))]


def calling_statements(executor: Executor, operation: Operation, args: Sequence[Value]) -> list[str]:
    """ASL that runs the operation from the state at hand."""
    formals = parameter_types(executor, operation)
    names = {name: f"given_{name}" for name in formals}
    statements = [f"var {names[each.variable]}: {each.type};" for each in operation.parameters]
    given = Variables(others={names[name]: of for name, of in formals.items()})
    statements += given.assignments(
        dict(zip(names.values(), map(to_datum, args, formals.values()), strict=True))
    )
    targets = f"({OUTCOME}, {RETURNED})" if operation.result else OUTCOME
    return [*statements, f"let {targets} = {operation.entry}({', '.join(names.values())});"]


def checking_statements(transition: ConstantTransition, also: Iterable[str] = ()) -> list[str]:
    """The call, and assertions of all that the transition shows.

    That is the outcome, the returned value and each change. `also` names further paths to assert, such as
    those that only another revision writes. After a failed run there is nothing to assert.
    """
    statements = calling_statements(transition.executor, transition.operation, transition.args)
    if transition.error:
        return statements
    extra = {path: datum for path in also if (datum := transition.final(path)) is not None}
    # A long array is given as its default and the exceptions, and only the exceptions hold as they stand.
    returned = {path: datum for path, datum in flattened(transition.result).items() if ".." not in path}
    asserted = transition.variables.assertions(returned | transition.changes() | extra)
    return [*statements, f"assert {OUTCOME} == {transition.outcome};", *asserted]
