"""Whether a program completes an instruction. The searches only suggest, and this decides."""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from concrete.pto import profile
from symbolic.asl.machine import Globals
from symbolic.asl.routines import Frame
from symbolic.asl.typed_values import to_datum
from symbolic.pto.spec.records import TileRecord
from symbolic.terms.dag import Bits, Value
from tileproof.cases.runner import SpecRunner
from tileproof.programs.listing import form_of
from tileproof.programs.running import Program, Stepper, Word

_OPENED: WeakKeyDictionary[SpecRunner, dict[Word, set[str]]] = WeakKeyDictionary()


class TileOps(NamedTuple):
    """What one step did with tile ops. Both are empty if it faulted."""

    decoded: set[str]
    ran: set[str]


def completes(stepper: Stepper, op: str, program: Program) -> bool:
    """Whether the last word completes `op`: with no fault, or with the trap that is its purpose.

    A tile op completes in the commit that runs its handler, and so does the command that opened that bundle.
    """
    operations = stepper.runner.operations
    before, after = stepper.run(program[:-1]), stepper.run(program)
    if not program or before is None or after is None or stepper.fault(after) != profile.TRAPS.get(op):
        return False
    records = [each.record for each in operations.by_name.get(op, ())]

    def is_own(word: Word) -> bool:
        return (form := form_of(operations, word)) is not None and form.record in records

    if is_own(program[-1]) and not opened_by(stepper, program[-1]):
        return True
    ran = _tile_ops(stepper, before, program[-1]).ran
    openers = (word for word in reversed(program[:-1]) if ran & opened_by(stepper, word))
    return op in ran or any(map(is_own, [*openers][:1] if ran else ()))


def opened_by(stepper: Stepper, word: Word) -> set[str]:
    """The tile op whose bundle this word opens, if any. Such a word has the spec decode the op at once."""
    if word not in (known := _OPENED.setdefault(stepper.runner, {})):
        known[word] = _tile_ops(stepper, stepper.runner.reset, word).decoded
    return known[word]


def _tile_ops(stepper: Stepper, before: Globals, word: Word) -> TileOps:
    operations, calls = stepper.runner.operations, set[tuple[object, ...]]()
    records = {each.name: each.record for each in operations if isinstance(each.record, TileRecord)}

    def noting(frame: Frame, args: Sequence[Value], proceed: Callable[[Sequence[Value]], Value]) -> Value:
        typed = zip(args, frame.signature.parameter_types, strict=True)
        calls.add((frame.signature.name, *(isinstance(v, int | Bits) and to_datum(v, of) for v, of in typed)))
        return proceed(args)

    def has_run(record: TileRecord, function: object, *args: object) -> bool:
        # Ops that share a handler differ in the labels that they pass to it.
        labels = {each.constant for each in record.arguments} & operations.original.labels.keys()
        return function in _stand_ins(record) or (function == record.semantic_handler and labels <= {*args})

    handlers = (name for each in records.values() for name in (each.semantic_handler, *_stand_ins(each)))
    after = stepper.step(before, word, dict.fromkeys([profile.TILE_DECODER, *handlers], noting))
    if after is None or stepper.fault(after):
        return TileOps(set(), set())
    decoded = {
        name
        for name, record in records.items()
        if (profile.TILE_DECODER, f"{profile.FAMILY_}{record.family}", hex(record.code)) in calls
    }
    return TileOps(decoded, {name for name in decoded if any(has_run(records[name], *c) for c in calls)})


def _stand_ins(record: TileRecord) -> tuple[str, ...]:
    """What a commit calls in place of the handler that the record names."""
    return (record.semantic_handler + profile.FOR_THE_CORE, *profile.STAND_INS.get(record.family or "", ()))
