"""Cases of any operation of a spec: building their state, running them, and describing what happened."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from concrete.errors import InputError
from concrete.pto import profile, results
from concrete.pto.ambient import split
from concrete.pto.case import Case, TileCase
from concrete.pto.machine import Access
from concrete.pto.vocabulary import OPS, Fault, Outcome
from concrete.validation import REQUIRED, one_of, record, validated
from symbolic.asl import types
from symbolic.asl.errors import AslError
from symbolic.asl.executor import Executor
from symbolic.asl.machine import Globals
from symbolic.asl.paths import Data, Variables
from symbolic.asl.routines import Hook
from symbolic.asl.spec import Spec
from symbolic.asl.transitions import ConstantTransition, parameter_types, perform
from symbolic.asl.typed_values import from_datum, to_datum
from symbolic.asl.types import Type
from symbolic.pto.spec.functions import entry_points
from symbolic.pto.spec.operations import (
    DISPATCHED,
    HANDLER,
    MODEL,
    NEEDS_DECODERS,
    WORD,
    Operations,
    PtoOperation,
)
from symbolic.pto.spec.records import Area, Form
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Unsupported, Value

STORAGE = re.compile(rf"{profile.TILES}\[[^]]*\]\.(payload|\w*defined_elements)\b")
_BYTE = re.compile(rf"{profile.MEMORY}\[(\d+)\]")


class SetupCall(NamedTuple):
    """A call of one of the spec's functions that builds a state. If it returns a value, that must be TRUE."""

    function: str
    args: list[Value]
    types: Sequence[Type]
    returns: bool


@contextmanager
def _blaming(case: Case, place: str) -> Iterator[None]:
    try:
        yield
    except AslError:
        raise
    except InputError as error:
        raise InputError(f"case {case.id!r}: {place}: {error}") from None


class SpecRunner:
    """A spec, ready to run cases. Make one for each revision and keep it: it holds the compiled code."""

    def __init__(self, spec: Spec) -> None:
        self.operations = Operations(spec)

    @cached_property
    def executor(self) -> Executor:
        return Executor(self.operations.spec)

    @cached_property
    def globals(self) -> Variables:
        return Variables(self.executor)

    @cached_property
    def _globals_with_gaps(self) -> Variables:
        """A proof also gives an integer the values between its ranges, so a counterexample may have one."""
        return Variables(self.executor, gaps=True)

    @cached_property
    def reset(self) -> Globals:
        return self.executor.call(Run(), {}, profile.RESET)[1]

    # From a case to a transition.

    def operation(self, case: Case) -> PtoOperation:
        place = f"case {case.id!r}"
        if case.is_modelled() or case.form == MODEL:
            return self._modelled(case)
        if case.op not in self.operations.callable:
            raise InputError(f"{place}: op: the spec has no {case.op}")
        direct, indirect = self.operations.callable[case.op], self.operations.indirect(case.op)
        if not direct[0].runnable or (case.form in (DISPATCHED, WORD) and not indirect):
            raise Unsupported(f"{case.op}: {NEEDS_DECODERS}")
        if case.form is None:
            fitting = [each for each in direct if {p.name for p in each.parameters} == case.args.keys()]
            if len(direct) > 1 and len(fitting) != 1:
                raise InputError(f"{place}: form: {REQUIRED}; use one of {', '.join(e.form for e in direct)}")
            return (fitting or direct)[0]
        forms = {each.form: each for each in [*direct, *([indirect] if indirect else [])]}
        return forms.get(case.form) or forms[validated(case.form, one_of(forms, "form"), at=f"{place}: form")]

    def _modelled(self, case: Case) -> PtoOperation:
        if case.op in self.operations.modelled:
            return self.operations.modelled[case.op]
        functions = entry_points(case.op)
        if case.op not in OPS or functions[0] not in self.operations.original.declarations:
            raise InputError(f"case {case.id!r}: op: the spec has no {case.op}")
        raise Unsupported(f"{' and '.join(functions)} must take the parameters {', '.join(OPS[case.op])}")

    def arguments(self, operation: PtoOperation, case: Case) -> list[Value]:
        """A case names all of them as the handler does, or all as the instruction's operand fields."""
        formals = parameter_types(self.executor, operation)
        by_field = operation.area is Area.TILE and case.args.keys() == formals.keys()
        named = {p.variable if by_field else p.name: formals[p.variable] for p in operation.parameters}
        place = f"case {case.id!r}: args"
        if case.args.keys() != named.keys() or None in case.args.values():
            validated(case.args, record(dict.fromkeys(named, Any)), at=place)  # which says what is amiss
        try:
            base = {name: types.base_value(of) for name, of in named.items()}
            nested = {name: datum for name, datum in case.args.items() if isinstance(datum, list | dict)}
            given = Variables(others=named).with_data(base, nested)
            for name in named.keys() - nested.keys():  # a field's name need not be a path
                try:
                    given[name] = from_datum(case.args[name], named[name])
                except InputError as error:
                    raise InputError(f"{name}: {error}") from None
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        return [given[name] for name in named]

    def _call(self, function: str, offered: Mapping[str, Any], strict: Sequence[str] = ()) -> SetupCall:
        """Arguments go by name. One that is not on offer has its base value. `strict` ones must be taken."""
        signatures = self.executor.signatures(function)
        if not signatures:
            raise InputError(f"the spec has no function `{function}`")
        signature = max(
            signatures, key=lambda each: sum(1 if n in offered else -1 for n in each.parameter_names)
        )
        if unknown := [name for name in strict if name not in signature.parameter_names]:
            raise InputError(f"allocation: {function} has no parameter {unknown[0]!r}")
        args = [
            from_datum(offered[name], of) if name in offered else types.base_value(of)
            for name, of in zip(signature.parameter_names, signature.parameter_types, strict=True)
        ]
        return SetupCall(function, args, signature.parameter_types, signature.result is not None)

    def tile_steps(self, number: int, tile: TileCase) -> Iterator[SetupCall | Data]:
        cube = tile.columns is None
        function = (
            profile.PREDICATE_ALLOCATOR
            if tile.predicate
            else profile.CUBE_ALLOCATOR
            if cube
            else profile.ALLOCATOR
        )
        offered = {
            "index": number,
            "capacity_bytes": tile.capacity,
            "rows": tile.rows or max(tile.valid[0], 1),  # a numeric tile gets all the rows that fit
            "columns": tile.columns,
            "valid_rows": tile.valid[0],
            "valid_columns": tile.valid[1],
            "data_type": tile.dtype.name,
            "layout": tile.layout.name,
            "location": "Matrix" if cube else "Any",
        }
        yield self._call(function, offered | tile.allocation, list(tile.allocation))
        yield {f"{profile.TILES}[{number}].payload[{index}]": word for index, word in tile.stale.items()}
        yield from self.write_steps(number, tile)

    def write_steps(self, number: int, tile: TileCase) -> Iterator[SetupCall]:
        if writes := tile.writes():
            call = self._call(profile.WRITERS[tile.predicate], {})
            for write in writes:
                yield call._replace(args=list(map(from_datum, (number, *write), call.types)))

    def before_tiles(self, case: Case) -> Data:
        """A case of the models sets its globals before its tiles too, as allocation may read them."""
        return split(case.globals)[1] if case.is_modelled() or case.form == MODEL else {}

    def after(
        self, state: Globals, steps: Iterable[SetupCall | Data], hooks: Mapping[str, Hook] | None = None
    ) -> Globals:
        try:
            for step in steps:
                if not isinstance(step, SetupCall):
                    state = self.globals.with_data(state, step)
                    continue
                accepted, state = self.executor.call(Run(), state, step.function, step.args, hooks=hooks)
                if accepted is False:
                    raise InputError(f"the spec cannot build this tile: {step.function} returns FALSE")
        except SpecError as error:
            raise InputError(
                f"the spec cannot build this tile: {error.site.function}: {error.reason}"
            ) from None
        return state

    def with_tiles(self, case: Case) -> Globals:
        """The state in which the case's tiles have been built."""
        state = self._with_globals(self.reset, case, self.before_tiles(case))
        for number, tile in case.tiles.items():
            with _blaming(case, f"tiles.{number}"):
                state = self.after(state, self.tile_steps(number, tile))
        return state

    def _with_globals(self, state: Globals, case: Case, data: Data) -> Globals:
        with _blaming(case, "globals"):
            return (self._globals_with_gaps if case.is_modelled() else self.globals).with_data(state, data)

    def load(self, case: Case) -> Globals:
        return self._with_globals(self.with_tiles(case), case, case.globals)

    def run(self, case: Case, hooks: Mapping[str, Hook] = {}) -> ConstantTransition:
        """Raises InputError if the case does not fit this spec, and Unsupported if it cannot be executed."""
        operation = self.operation(case)
        args, before = self.arguments(operation, case), self.load(case)
        hooks = {**hooks, profile.LEGAL + case.op: lambda *_: True} if case.bypass_legality else hooks
        try:
            return perform(self.executor, operation, args, before, case.choices, hooks)
        except AslError as error:
            raise self.explained(error) from None

    def explained(self, error: AslError) -> Exception:
        if self.operations.lacks_decoders and "not defined" in error.message:
            return Unsupported(f"{error}; perhaps {NEEDS_DECODERS}")
        return error

    # From a transition to a result.

    def result(self, case: Case, transition: ConstantTransition, storage: bool = False) -> results.Result:
        """Shaped like `expect`. With `storage` it also has every word and flag that changed inside a tile."""
        t, outcome = transition, Outcome(transition.outcome)
        if t.error:
            return results.describe(case, outcome, function=t.error.site.function)
        described: results.Result = {"outcome": outcome.name}
        changes = t.changes()
        if outcome is Outcome.fault:
            described |= {
                "fault": t.final(profile.LAST_FAULT).removeprefix(profile.FAULT_),
                "address": t.final(profile.FAULT_ADDRESS),
            }
        if outcome is not Outcome.illegal:
            described |= self._tiles(t) | self._memory(t)
            changes = {
                path: datum for path, datum in changes.items() if not path.startswith(f"{profile.MEMORY}[")
            }
        if case.is_modelled():  # it gets the keys and the faults that the models have
            described |= (
                {"fault": Fault.Other.name}
                if described.get("fault", "NoFault") not in Fault.__members__
                else {}
            )
            return {key: value for key, value in described.items() if key != "tiles"}
        inside = {path: changes.pop(path) for path in list(changes) if STORAGE.match(path)}
        whole = storage or "storage" in (case.expect or {})
        return described | t.result | {"globals": changes} | ({"storage": inside} if whole else {})

    def _tiles(self, t: ConstantTransition) -> results.Result:
        if not self.globals.type_of(profile.TILES):
            return {}
        described: results.Result = {}
        first = next((n for name, n in t.arguments.items() if name in ("destination", "destination0")), None)
        if first is not None:
            described = self._shown(t.after, first)
        others = {
            n: self._shown(t.after, n)
            for n in t.before[profile.TILES].differences(t.after[profile.TILES])
            if n != first
        }
        return described | {"tiles": {str(number): shown for number, shown in others.items()}}

    def is_predicate(self, state: Mapping[str, Value], number: int) -> bool:
        kind = f"{profile.TILES}[{number}].storage_kind"
        return self.globals.has(kind) and bool(self.globals.read(state, kind) == profile.PREDICATE_KIND)

    def element(self, state: Mapping[str, Value], number: int, row: int, column: int) -> int | None:
        """What the spec's own readers return. None if it is undefined, or if they cannot index it."""
        mask, at = self.is_predicate(state, number), (number, row, column)
        with suppress(SpecError):
            if self.executor.call(Run(), state, profile.TESTER[mask], at)[0]:
                value = self.executor.call(Run(), state, profile.READER[mask], at)[0]
                return int(value if mask else value.value)
        return None

    def _shown(self, state: Mapping[str, Value], number: int) -> results.Result:
        def element(row: int, column: int) -> tuple[int, bool]:
            value = self.element(state, number, row, column)
            return value or 0, value is not None

        tile = state[profile.TILES].get(number)
        shape = [tile.get(name) for name in ("rows", "columns", "valid_rows", "valid_columns")]
        if None in shape or "payload" not in tile:  # then its changes stand among the globals
            return {}
        # A solver's state may hold a descriptor that no allocation gives, of billions of elements.
        fits = max(shape[0], shape[2]) * max(shape[1], shape[3]) <= 16 * tile["payload"].length
        return results.tile_result(element, *shape) if fits else {}

    def _memory(self, t: ConstantTransition) -> results.Result:
        if not self.globals.type_of(profile.MEMORY):
            return {}
        changes = self.globals.changes(
            {profile.MEMORY: t.before[profile.MEMORY]}, {profile.MEMORY: t.after[profile.MEMORY]}, runs=False
        )
        changed = {hex(int(_BYTE.findall(path)[0])): byte for path, byte in changes.items()}
        accesses = []
        for n in (
            range(t.before[profile.EVENT_COUNT], t.after[profile.EVENT_COUNT])
            if self.globals.has(profile.EVENT_COUNT)
            else ()
        ):
            event, kind = t.after[profile.EVENTS].get(n), t.final(f"{profile.EVENTS}[{n}].kind")
            if kind in (profile.LOAD_EVENT, profile.STORE_EVENT):
                store = kind == profile.STORE_EVENT
                value = event["write_value" if store else "read_value"].value
                accesses.append(
                    Access(store, event["agent"], event["address"].value, event["size_bytes"], value, 0)
                )
        return {"changed": changed, "events": results.event_list(accesses)}

    # From values to a case.

    def case_of(self, operation: PtoOperation, args: Sequence[Value], data: Mapping[str, Any]) -> Case:
        """The case that runs an operation on the state after reset, with `data` set by path.

        For a constant state, `data` is `runner.globals.changes(runner.reset, state)`.
        """
        formals = parameter_types(self.executor, operation)
        names = [each.name for each in operation.parameters]
        names = list(formals) if set(names) == formals.keys() else names  # as `arguments` will read them
        named = dict(zip(names, map(to_datum, args, formals.values()), strict=True))
        several = len(self.operations.callable[operation.name]) > 1
        needed = several or operation.name in OPS or operation.form in (DISPATCHED, WORD)
        name = re.sub(r"[^a-z0-9_]+", "-", operation.name.lower())
        return Case(name, operation.name, named, form=operation.form if needed else None, globals=dict(data))

    def portable(self, case: Case, dispatched: bool = False) -> Case:
        """The same case, in terms that mean the same instruction on any revision.

        An encoded form becomes its instruction word. A tile op's arguments are named by operand field, and
        with `dispatched` it goes through ExecuteTileInstruction, if the spec has that.
        """
        operation = self.operation(case)
        values, indirect = self.arguments(operation, case), self.operations.indirect(case.op)
        if isinstance(operation.record, Form) and indirect:
            word = operation.encode(
                {p.name: v.value for p, v in zip(operation.parameters, values, strict=True)}
            )
            given: list[Any] = [hex(word), operation.record.length_bits]
            return replace(
                case, form=WORD, args={p.name: v for p, v in zip(indirect.parameters, given, strict=True)}
            )
        formals = parameter_types(self.executor, operation)
        args = {name: to_datum(value, of) for (name, of), value in zip(formals.items(), values, strict=True)}
        through = dispatched and indirect and operation.form == HANDLER
        return replace(case, args=args, form=DISPATCHED if through else case.form)
