"""What a proof takes for granted of an op's inputs, checked against the ASL at hand.

Where a check fails, the input becomes free or the verdict gets a bound. `tile_numbers` has one more.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence

from concrete.pto import profile
from concrete.pto.profile import BUILDERS
from concrete.pto.vocabulary import OPS, Operand
from symbolic.asl import types
from symbolic.asl.effects import root_of
from symbolic.asl.executor import Executor
from symbolic.asl.index import ROUTINES, Declaration
from symbolic.asl.parser import Node
from symbolic.asl.spec import Spec
from symbolic.pto.interface import PES
from symbolic.pto.spec import tile_numbers
from symbolic.pto.spec.functions import entry_points, passed_by_record
from symbolic.pto.spec.names import Names
from symbolic.pto.spec.operations import MODEL, PtoOperation
from symbolic.pto.spec.records import instructions
from symbolic.pto.spec.tile_stores import Constants, Stores
from symbolic.terms import ops

# The highest value that a proof gives to each integer that it knows by name.
_EXTENTS = ("rows", "columns", "valid_rows", "valid_columns", "row_offset", "column_offset")
_HIGHEST = dict.fromkeys(_EXTENTS, 65535) | {"capacity_bytes": 262144}
_HIGHEST_GLOBALS = {profile.RING: 15, profile.AGENT: PES - 1}


def _setup(spec: Spec, operations: Sequence[PtoOperation], has_tiles: bool) -> list[str]:
    """The functions that build the tiles of some ops. With no op, also those of the lemmas."""
    used = (BUILDERS if has_tiles else ()) if operations else (*entry_points("STORAGE"), *BUILDERS)
    return [name for name in used if name in spec.declarations]


def singled_out(
    executor: Executor, names: Names, operations: Sequence[PtoOperation], tiles: Collection[str]
) -> list[tile_numbers.SingledOut]:
    """`tiles` are the parameters of the operations that are tile numbers."""
    given = {name: list(names.parameters(name)) for name in _setup(executor.spec, operations, bool(tiles))}
    for each in operations:
        parameters = [parameter.variable for parameter in each.parameters]
        given |= {each.body_function: parameters, each.guard_function: parameters}
    entries = (
        (f, len(each), [n for n, x in enumerate(each) if x == "index" or x in tiles])
        for f, each in given.items()
    )
    return tile_numbers.singled_out(executor, list(entries))


def inputs_left_out(
    executor: Executor, names: Names, operations: Sequence[PtoOperation], has_tiles: bool
) -> Iterator[str]:
    """As bounds: the values of an input's ASL type that a proof does not give it, and other overloads."""
    spec, setup = executor.spec, _setup(executor.spec, operations, has_tiles)
    for name in sorted(
        spec.reachable([each.entry for each in operations] or setup) & _HIGHEST_GLOBALS.keys()
    ):
        yield from _wider(f"`{name}`", executor.global_type(name), 0, _HIGHEST_GLOBALS[name])
    for function in setup:
        for name, of in names.parameters(function).items():
            yield from _wider(f"`{name}` of {function}", of, 0, _HIGHEST[name]) if name in _HIGHEST else ()
    for operation in (each for each in operations if each.form == MODEL):
        yield from _beyond_the_models(executor, operation)


def _beyond_the_models(executor: Executor, operation: PtoOperation) -> Iterator[str]:
    """Any other operation has its handler's own types, and is called as its record says."""
    op, spec = operation.name, executor.spec
    for function, passed in operation.calls:
        fitting = (each for each in executor.signatures(function) if len(each.parameter_types) == len(passed))
        for name, of in (pair for each in fitting for pair in zip(passed, each.parameter_types, strict=True)):
            if name in _HIGHEST:
                yield from _wider(
                    f"`{name}` of {function}", of, int(OPS[op][name] is Operand.EXTENT), _HIGHEST[name]
                )
            elif isinstance(of, types.ArrayOf) and of.length != PES:
                yield f"`{name}` of {function} is for {PES} PEs, though its type is {of}"
        if op in instructions(spec) and not _record_runs_handler(spec, op):
            yield f"only {entry_points(op)[0]} is run, though the record of {op} calls another handler"
        elif len(passed_by_record(spec, op)) not in (0, len(passed)):
            yield f"only {function} with {len(passed)} arguments, though the record calls another overload"


def _record_runs_handler(spec: Spec, op: str) -> bool:
    """An op with operands for each PE is proved for the whole core, which its record's handler calls."""
    record, handler = instructions(spec)[op].records[0], entry_points(op)[0]
    called = getattr(record, "semantic_handler", None)
    return called == handler or (called == op and handler in spec.reachable([op]))


def _wider(what: str, of: types.Type, lowest: int, highest: int) -> Iterator[str]:
    if not types.within(of, types.Integer(((lowest, highest),))):
        yield f"{what} is within {lowest}..{highest}, though its type is {of}"


def _routines(spec: Spec, functions: Iterable[str], mentioning: str) -> list[Declaration]:
    reached = (each for name in sorted(spec.reachable(functions)) for each in spec.declarations[name])
    return [each for each in reached if each.kind in ROUTINES and mentioning in each.words]


def _is(node: Node, name: str) -> bool:
    return node.kind == "name" and node.children[0] == name


def _assigned(function: Declaration, name: str) -> list[Node]:
    """The values that a function assigns to a global, or to a part of it."""
    statements = (node.children for node in function.tree.walk() if node.kind == "assign_statement")
    return [value for target, value in statements if _is(root_of(target)[0], name)]


def reads(spec: Spec, functions: Iterable[str], name: str) -> bool:
    """Whether these functions may use a global other than by assigning to it."""
    return any(
        sum(_is(node, name) for node in each.tree.walk()) > len(_assigned(each, name))
        for each in _routines(spec, functions, name)
    )


class _Trapping:
    """The plan of a run that enters whatever may assign the fault code."""

    fields: Sequence[str] = ()
    allocators: Collection[Declaration] = ()

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    def enters(self, function: Declaration, closely: bool) -> bool:
        return profile.LAST_FAULT in self.spec.reachable([function.name])

    def stores(self, function: str) -> bool:
        return True

    is_open = stores

    def passes_on(self, function: Declaration) -> None:
        return None

    def blank(self, type_name: str) -> None:
        return None


def sees_pending_fault(executor: Executor, functions: Collection[str]) -> bool:
    """Whether a fault from before the op may make a difference: it may be read, or be cleared."""
    spec, constants = executor.spec, Constants()
    if reads(spec, functions, profile.LAST_FAULT):
        return True
    trapping = (name for name in functions if profile.LAST_FAULT in spec.reachable([name]))
    runs = (
        Stores(_Trapping(spec), constants, each, None)
        for name in trapping
        for each in spec.declarations[name]
    )
    return any(
        ops.and_(path, ops.eq(code, constants.of(profile.NO_FAULT))) is not False
        for run in runs
        for path, code in run.traps
    )


def delegate(spec: Spec, function: str) -> str | None:
    """The function that this one does nothing but call, if there is one."""
    for declaration in spec.declarations.get(function, ()):
        body = declaration.tree.children[1].children if declaration.kind == "func" else []
        if len(body) == 1 and body[0].kind in ("call_statement", "return_statement"):
            call = body[0].children[-1]
            if call is not None and call.kind == "call" and call.children[0] in spec.declarations:
                return str(call.children[0])
    return None
