"""ASL that saves, restores and compares all of a spec's globals, so that new state is covered at once.

ASL cannot compare arrays. `AssertState` compares one element of each, at indices that are globals of their
own. A proof leaves those free, so it covers every element, and a replay needs no loop.
"""

from collections.abc import Iterator

from symbolic.asl import types
from symbolic.asl.executor import Executor
from symbolic.asl.tokens import code_only
from symbolic.terms import bits

ASSERT_STATE, ASSERT_SAME = "AssertState", "AssertSame"
WHOLE_STATE = ("CurrentState", ASSERT_STATE)
_INDEX, _LARGEST = "_AnyIndex", (1 << 24) - 1
_Leaf = tuple[str, int]  # the way to it from a global, and how many indices that takes


def state_helpers(executor: Executor) -> Iterator[str]:
    declared = [each for each in executor.spec.all_declarations() if each.kind == "var"]
    names, deepest = [each.name for each in declared], 1
    written = {}
    for each in declared:
        of, text = executor.global_type(each.name), code_only(each.text).partition("=")[0]
        written[each.name] = " ".join(text.partition(":")[2].strip("; \n").split()) or str(of)
        leaves = list(_leaves(of, "", 0))
        deepest = max([deepest, *(depth for _, depth in leaves)])
        yield f"func {ASSERT_SAME}{each.name}(expected: {written[each.name]})\nbegin"
        yield from (f"    assert {each.name}{way} == expected{way};" for way, _ in leaves)
        yield "    pass;\nend;"
    yield from (f"var {_INDEX}{depth}: integer {{0..{_LARGEST}}};" for depth in range(deepest))
    yield f"readonly func AnyIndex(count: integer) => integer begin return {_INDEX}0 MOD count; end;"
    yield f"type MachineState of record {{ {', '.join(f'{name}: {written[name]}' for name in names)} }};"
    fields = ", ".join(f"{name} = {name}" for name in names)
    yield f"readonly func CurrentState() => MachineState begin return MachineState {{ {fields} }}; end;"
    yield f"func SetState(state: MachineState) begin {' '.join(f'{n} = state.{n};' for n in names)} end;"
    checks = " ".join(f"{ASSERT_SAME}{name}(expected.{name});" for name in names)
    yield f"func {ASSERT_STATE}(expected: MachineState) begin {checks} end;"


def _leaves(of: types.Type, way: str, depth: int) -> Iterator[_Leaf]:
    match of:
        case types.RecordOf():
            for name, member in of.fields.items():
                yield from _leaves(member, f"{way}.{name}", depth)
        case types.TupleOf():
            for number, item in enumerate(of.items):
                yield from _leaves(item, f"{way}.item{number}", depth)
        case types.ArrayOf(length):
            if length:
                yield from _leaves(of.element, f"{way}[[{_INDEX}{depth} MOD {length}]]", depth + 1)
        case types.BitVector(int(width)) if width > bits.WIDEST:
            yield f"{way}[{_INDEX}{depth} MOD {width}]", depth + 1
        case _:
            yield way, depth
