"""Broken models: for each way of checking, a bug that it must find.

A bug in a handler is a function `(execute, run, state, args)`, where `execute` is the sound handler.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from unittest import mock

from concrete.pto.vocabulary import DataType, Pad
from symbolic.pto.interface import Record
from symbolic.pto.model import cells, memory, tiles, transfers
from symbolic.pto.model.builtin import Builtin
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.terms import bits, ops


class BrokenOp(Builtin):
    def __init__(self, op, bug):
        self.op, self.bug = op, bug

    def execute(self, run, state, op, args, bypass):
        execute = partial(super().execute, op=op, bypass=bypass)
        if op != self.op:
            return execute(run, state, args=args)
        return self.bug(lambda run, state, args: execute(run, state, args=args), run, state, Record(args))


def operands(change):
    return lambda execute, run, state, a: execute(run, state, a.having(**change(a)))


def exchanged(first, second):
    return operands(lambda a: {first: a[second], second: a[first]})


def misreading(field, change):
    """The handler sees another value of a global, and leaves the global as it was."""

    def bug(execute, run, state, a):
        return execute(run, state.having(**{field: change(state[field])}), a).having(**{field: state[field]})

    return bug


def patched(module, name, replacement):
    """`replacement` takes the function that it replaces, and then that function's arguments."""

    def bug(execute, run, state, a):
        with mock.patch.object(module, name, partial(replacement, getattr(module, name))):
            return execute(run, state, a)

    return bug


def ignores_the_mask(execute, run, state, a):
    return execute(run, state, Record({name: value for name, value in a.items() if name != "mask"}))


def wraps_far_columns(execute, run, state, a):
    def read(sound, run, tile, row, column):
        return sound(run, tile, row, column % 1024 if tile is state.tiles.get(a.source) else column)

    return patched(tiles, "read", read)(execute, run, state, a)


def clears_first(execute, run, state, a):
    cleared = state.tiles.get(a.destination).having(contents_defined=False)
    return execute(run, tiles.assign(run, state, a.destination, cleared), a)


def probes_by_columns(execute, run, state, a):
    def each(sound, run, function, rows, columns, state, body):
        return sound(run, function, columns, rows, state, lambda column, row, s: body(row, column, s))

    return patched(tiles, "each", each)(execute, run, state, a)


def stores_inverted(store, run, state, address, size, value):
    return store(run, state, address, size, value ^ bits.const(64, 1))


def tears_stores(store, run, state, address, size, value):
    """The event is right, but only the low byte reaches memory."""
    torn = store(run, state, address, 1, value).memory
    return store(run, state, address, size, value).having(memory=torn)


def drops_a_lane(commit, run, state, source, lanes):
    return commit(run, state, source, lanes.having(count=ops.maximum(lanes.count - 1, 0)))


class ExtractsFromRowZero(Builtin):
    def legal(self, run, state, op, args):
        return ops.and_(super().legal(run, state, op, args), ops.eq(args["row_offset"], 0))


class ExtractsFromAnyRow(Builtin):
    def legal(self, run, state, op, args):
        return super().legal(run, state, op, Record(args, row_offset=0))


class AllocatesAnything(Builtin):
    def allocate(self, run, state, number, wanted, cube):
        return super().allocate(Run(choices=Choices()), state, number, wanted, cube)


class UsesAnything(Builtin):
    def usable(self, run, state, number):
        return True


class FoldsFarColumns(Builtin):
    def index(self, run, state, number, row, column):
        return super().index(run, state, number, row, column % 1024)


class WritesEvenColumns(Builtin):
    def write(self, run, state, number, row, column, value):
        return super().write(run, state, number, row, column // 2 * 2, value)


class CapturesNoOrder(Builtin):
    def capture(self, run, state, access):
        return super().capture(run, state, access.having(order=0))


class Bug(NamedTuple):
    property: str
    refutes: str  # the claim
    model: Callable[[], Builtin]
    # Which split and which inputs to look in, where that saves time.
    relevant: Callable[[object], bool] = lambda split: True
    among: Callable[[object], object] = lambda scenario: True


def in_op(name, refutes, bug, *relevant, **among):
    return Bug(name, refutes, partial(BrokenOp, name.split("-")[0], bug), *relevant, **among)


def one_element_from_a_row(t):
    source, destination = t.tile("source"), t.tile("destination")
    ones = [source.rows, destination.rows, *destination.valid]
    return ops.and_(ops.eq(destination.capacity_bytes, 128), *(ops.eq(each, 1) for each in ones))


def wide(split):
    return any(kind.data_types[0] == DataType.S16 for kind in split.kinds)


VALUE, BYTES = "each element has the right value", "each half of each byte is the selected one"
NO_OFFSET = operands(lambda a: {"column_offset": 0})
ZERO_PAD = operands(lambda a: {"pad_value": Pad.Zero})
FLIPPED_STORE = patched(memory, "store", stores_inverted)

BUGS = {
    "reads-a-row-too-far": in_op(
        "TEXTRACT-total", "legal operands trip nothing", operands(lambda a: {"row_offset": a.row_offset + 1})
    ),
    "refuses-row-offsets": Bug(
        "TEXTRACT-legality", "operands that keep the rules are legal", ExtractsFromRowZero
    ),
    "accepts-any-row-offset": Bug("TEXTRACT-legality", "legal operands keep the rules", ExtractsFromAnyRow),
    "drops-the-reservation": in_op(
        "TEXTRACT-frame",
        "nothing changes but what the op is for",
        lambda execute, *given: execute(*given).having(reserved=False),
    ),
    "always-pads-with-zero": in_op(
        "TEXTRACT-models-agree", "the state is the same", misreading("pad", lambda _: Pad.Zero)
    ),
    "extracts-from-column-zero": in_op("TEXTRACT-placement", VALUE, NO_OFFSET),
    "wraps-far-columns": in_op("TEXTRACT-placement", VALUE, wraps_far_columns, among=one_element_from_a_row),
    "inserts-at-column-zero": in_op("TINSERT-placement", VALUE, NO_OFFSET),
    "concatenates-backwards": in_op("TCONCAT-placement", VALUE, exchanged("source_left", "source_right")),
    "pads-with-min-for-max": in_op(
        "TEXTRACT-padding",
        "the padding is the pad value",
        misreading("pad", lambda pad: ops.ite(ops.eq(pad, Pad.Max), Pad.Min, pad)),
    ),
    "keeps-its-own-padding": in_op(
        "TINSERT-padding",
        "the padding is the old tile's",
        operands(lambda a: {"old_destination": a.destination}),
    ),
    "defines-the-padding": in_op(
        "TCONCAT-padding",
        "the padding is undefined",
        patched(tiles, "finish", lambda finish, run, tile: finish(run, tile, Pad.Zero)),
    ),
    "permutes-the-other-source": in_op("TPERMUTE-placement", BYTES, exchanged("source0", "source1")),
    "takes-the-other-boundary": in_op(
        "TSHUF-placement", BYTES, operands(lambda a: {"control": a.control ^ bits.const(64, 1 << 16)})
    ),
    "packs-backwards": in_op("TPACK-placement", VALUE, exchanged("source0", "source1")),
    "unpacks-from-byte-zero": in_op(
        "TUNPACK-placement", VALUE, operands(lambda a: {"control": a.control & bits.const(64, ~0xFF)})
    ),
    "sets-a-high-bit": in_op(
        "TUNPACK-clean-carriers",
        "the bits above an element are zero",
        patched(cells, "_copy_bytes", lambda copy, *given: copy(*given) | bits.const(64, 1 << 40)),
    ),
    "writes-before-it-validates": in_op(
        "TPERMUTE-validate-before-write",
        "the handler stops at a later bad index before it writes a tile",
        clears_first,
        lambda split: split.bypass,
    ),
    "clears-before-it-probes": in_op(
        "MGATHER-fault-atomicity", "a fault changes only the trap state", clears_first
    ),
    "probes-by-columns": in_op(
        "MGATHER-first-fault", "the fault is the first failing lane's", probes_by_columns
    ),
    "loads-as-agent-zero": in_op(
        "MGATHER-events", "each lane reports its load in turn", misreading("agent", lambda _: 0)
    ),
    "never-extends-a-sign": in_op(
        "MGATHER-placement", VALUE, patched(transfers, "is_signed", lambda *_: False)
    ),
    "gather-pads-with-zero": in_op("MGATHER-padding", "the padding is the pad value", ZERO_PAD),
    "gathers-inactive-lanes": in_op(
        "MGATHER_MASK-inactive-lanes", "an inactive lane gets the pad value", ignores_the_mask
    ),
    "stores-a-flipped-bit": in_op(
        "MSCATTER-placement", "a lane with no collision stores its element", FLIPPED_STORE
    ),
    "drops-a-lane": in_op(
        "MSCATTER-winner-bounded",
        "there are as many stores as active lanes",
        patched(transfers, "commit", drops_a_lane),
    ),
    "tears-stores": in_op(
        "MSCATTER-winner-bounded",
        "the last store to an address leaves its whole value",
        patched(memory, "store", tears_stores),
        wide,
    ),
    "commits-in-order": in_op(
        "MSCATTER-any-lane-can-win",
        "some order lets this lane win",
        patched(transfers, "select_position", lambda _, run, position, last: position),
    ),
    "scatters-inactive-lanes": in_op(
        "MSCATTER_MASK-inactive-lanes",
        "a byte that only inactive lanes aim at keeps its value",
        ignores_the_mask,
    ),
    "keeps-the-reservation": in_op(
        "MSCATTER-reservation",
        "only a store into its granule clears the reservation",
        misreading("reserved", lambda _: False),
    ),
    "insertion-cannot-be-undone": in_op(
        "TINSERT-extract-after-insert", "the inserted tile comes back", NO_OFFSET
    ),
    "halves-come-back-exchanged": in_op(
        "TCONCAT-extract-after-concat", "each half comes back", exchanged("source_left", "source_right")
    ),
    "fields-come-back-exchanged": in_op(
        "TPACK-unpack-after-pack", "the packed field comes back", exchanged("source0", "source1")
    ),
    "a-flipped-bit-comes-back": in_op(
        "MSCATTER-gather-after-scatter", "the scattered tile comes back", FLIPPED_STORE
    ),
    "masked-gather-pads-with-zero": in_op("MGATHER_MASK-all-true-mask", "the result is the same", ZERO_PAD),
    "allocates-anything": Bug("STORAGE-allocation", "any other is refused", AllocatesAnything),
    "uses-anything": Bug(
        "STORAGE-descriptor-check", "a tile passes exactly if its layout has an index", UsesAnything
    ),
    "folds-far-columns": Bug(
        "STORAGE-index-injective", "two positions have different indices", FoldsFarColumns
    ),
    "writes-even-columns": Bug(
        "STORAGE-lanes-apart", "a write defines its element and no other", WritesEvenColumns
    ),
    "captures-no-order": Bug(
        "STORAGE-event-capture", "the buffer holds the events in order", CapturesNoOrder
    ),
}
