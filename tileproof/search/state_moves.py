"""Moves that change a case's arguments, the fields of its instruction word, its globals or its choices."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, cycle, permutations, product

from concrete.pto import profile
from concrete.pto.ambient import PAD_VALUE
from concrete.pto.case import Case
from concrete.pto.vocabulary import Pad
from symbolic.asl import types
from symbolic.asl.typed_values import Datum
from symbolic.asl.types import Type
from symbolic.pto.spec.operations import WORD
from symbolic.pto.spec.records import Field
from tileproof.search.guards import ALLOCATED
from tileproof.search.hints import MOST_SMALL_FIELD
from tileproof.search.mover import Mover
from tileproof.search.tracing import TracedRunner, with_word, word_of

_BYTE = types.BitVector(8)
_FEW_VALUES, _MOST_REGISTERS, _MOST_OPERANDS = 64, 64, 3


def root(path: str) -> str:
    """The global that a path starts with."""
    return path.partition("[")[0].partition(".")[0]


def _few_values(of: Type) -> Sequence[Datum]:
    """All that a type has, if those are few."""
    match of:
        case types.Boolean():
            return False, True
        case types.Enumeration():
            return of.labels[:_FEW_VALUES]
        case types.BitVector(width) if width and 1 << width <= _FEW_VALUES:
            return [hex(number) for number in range(1 << width)]
        case types.Integer(ranges) if ranges and ranges[-1][1] - ranges[0][0] < _FEW_VALUES:
            return [number for lo, hi in ranges for number in range(lo, hi + 1)]
    return ()


# Arguments.


def each_option(m: Mover, case: Case) -> Iterator[Case]:
    """Each value of each argument, or field of one, that has only a few."""
    for name, of in m.parameters(case)[0].items():
        given, options = case.args[name], _few_values(of)
        if isinstance(given, dict) and isinstance(of, types.RecordOf):
            options = [
                given | {field: each} for field, part in of.fields.items() for each in _few_values(part)
            ]
        yield from (case.with_args({name: each}) for each in options if each != given)


def other_argument(m: Mover, case: Case) -> Iterator[Case]:
    for name, of in m.options(m.parameters(case)[0].items()):
        yield case.with_args({name: m.datum(of, case.args[name])})


def each_aliasing(m: Mover, case: Case) -> Iterator[Case]:
    """Each two operands as one tile."""
    roles = m.parameters(case)[1]
    for first, second in m.options((permutations if m.at_random else combinations)(roles, 2)):
        aliased = case.with_args({first: case.args[second]})
        lost = {case.args[first]} - {aliased.args[role] for role in roles}
        yield replace(aliased, tiles={n: tile for n, tile in case.tiles.items() if n not in lost})


def renumbered(m: Mover, case: Case) -> Iterator[Case]:
    """With the tiles' numbers in the reverse order."""
    numbers = dict(zip(sorted(case.tiles), sorted(case.tiles, reverse=True), strict=True))
    if args := {role: numbers.get(case.args[role], case.args[role]) for role in m.parameters(case)[1]}:
        yield replace(case.with_args(args), tiles={numbers[n]: tile for n, tile in case.tiles.items()})


def aligned(m: Mover, case: Case) -> Iterator[Case]:
    """With an address and a stride that suit every width of element."""
    words = {name: d for name, d in case.args.items() if isinstance(d, str) and d.startswith("0x")}
    if any("address" in name for name in words):
        yield case.with_args({name: hex(int(d, 16) & 0x7C0 or 0x40) for name, d in words.items()})


def other_choices(m: Mover, case: Case) -> Iterator[Case]:
    """A choice is named by the indices of the loops around it, and those of a small case are small."""
    places = (at for depth in range(3) for at in product(range(4), repeat=depth))
    yield replace(case, choices=frozenset(at for at in places if m.rng.random() < 0.4))


# The fields of an instruction word.


def fields_of(m: Mover, case: Case) -> Sequence[Field]:
    encoding = case.form == WORD and isinstance(m.runner, TracedRunner) and m.runner.encoding(case)
    return encoding.fields if encoding else ()


def with_fields(case: Case, fields: Sequence[Field], value: int) -> Case:
    word, length = word_of(case)
    for piece in (piece for field in fields for piece in field.pieces):
        mask = (1 << piece.width) - 1
        word = (
            word & ~(mask << piece.instruction_lsb)
            | (value >> piece.value_lsb & mask) << piece.instruction_lsb
        )
    return with_word(case, word, length)


def other_field(m: Mover, case: Case) -> Iterator[Case]:
    """One field gets any value, that of another field, or one from the hints."""
    for field in (fields := m.options(fields_of(m, case))):
        alike, word = m.rng.choice([each for each in fields if each.width == field.width]), word_of(case)[0]
        copied = sum((word >> p.instruction_lsb) % (1 << p.width) << p.value_lsb for p in alike.pieces)
        [value] = m.rng.choices([m.rng.getrandbits(field.width), copied, m.bits(field.width)], [2, 1, 4])
        yield with_fields(case, [field], value)


def each_field(m: Mover, case: Case) -> Iterator[Case]:
    """Each number of the hints in all the fields of one width, and in each field."""
    fields = fields_of(m, case)
    groups = [
        [each for each in fields if each.width == width] for width in dict.fromkeys(f.width for f in fields)
    ]
    groups = [group for group in groups if len(group) > 1] + [[each] for each in fields]
    yield (case := next(flooded(m, case)))
    for number, group in product([n for found in m.hints.constants for n in found][:4], groups):
        if not number >> group[0].width:
            yield with_fields(case, group, number)


# Globals.


def _varied(m: Mover, case: Case, paths: Iterable[str]) -> Case:
    variables = m.runner.globals
    old = {
        path: case.globals[path] if path in case.globals else variables.read(m.runner.reset, path)
        for path in paths
    }
    return case.having({path: m.datum(variables.place(path).type, datum) for path, datum in old.items()})


def other_global(m: Mover, case: Case) -> Iterator[Case]:
    """Each global that the case reads gets the same chance, however many of its parts are read."""
    for name in m.options(dict.fromkeys(map(root, reads := m.reads(case)))):
        yield _varied(m, case, [m.rng.choice([path for path in reads if root(path) == name])])


def each_setting(m: Mover, case: Case, path: str) -> Iterator[Case]:
    """With each value of one global, if it has only a few."""
    return (case.having({path: each}) for each in _few_values(m.runner.globals.place(path).type))


def padding_with(case: Case, pad: Pad) -> Case:
    others = {path: datum for path, datum in case.globals.items() if path != PAD_VALUE}
    present = pad != Pad.Null or case.globals.get(profile.HAS_ATTRIBUTES) in (True, "0x1")
    return replace(
        case, globals=others | ({profile.HAS_ATTRIBUTES: True, PAD_VALUE: hex(pad)} if present else {})
    )


def each_pad(m: Mover, case: Case) -> Iterator[Case]:
    return (padding_with(case, pad) for pad in Pad if m.runner.globals.has(PAD_VALUE))


def _cells(m: Mover, case: Case) -> dict[str, int]:
    """The registers and bytes that a case reads, with their widths. They rarely decide what is legal."""
    typed = {path: m.runner.globals.place(path).type for path in m.reads(case) if path.endswith("]")}
    return {path: of.width for path, of in typed.items() if isinstance(of, types.BitVector) and of.width}


def other_data(m: Mover, case: Case) -> Iterator[Case]:
    rng, cells = m.rng, _cells(m, case)
    words = [path for path, width in cells.items() if width != _BYTE.width]
    if rng.random() < 0.4:  # corner cases of arithmetic need all their operands at once
        yield case.having(
            {path: hex(m.special(rng.choice([cells[path], min(cells[path], 32)]))) for path in words}
        )
    share, byte_share = rng.choice([0.3, 0.6, 1]), rng.choice([0, 0.5, 1])
    case = _varied(
        m, case, [path for path in cells if rng.random() < (share if path in words else byte_share)]
    )
    if len(given := [path for path in words if path in case.globals]) > 1 and rng.random() < 0.15:
        first, second = rng.sample(given, 2)
        case = case.having({first: case.globals[second]})
    yield case


def flooded(m: Mover, case: Case) -> Iterator[Case]:
    """With values beside those that are read, so that another field or address gets more than zero."""
    variables, cells, more = m.runner.globals, _cells(m, case), dict[str, Datum]()
    for array, width in {path.rpartition("[")[0]: width for path, width in cells.items()}.items():
        whole = variables.type_of(array)
        if width == _BYTE.width and isinstance(whole, types.ArrayOf) and whole.length:
            more[f"{array}[0..{whole.length - 1}]"] = hex(m.rng.randrange(1, 256))
        elif not variables.has(f"{array}[{_MOST_REGISTERS}]"):
            beside = (f"{array}[{n}]" for n in range(_MOST_REGISTERS))
            more |= {
                path: hex(m.mixed(width)) for path in beside if path not in cells and variables.has(path)
            }
    yield replace(case, globals=more | case.globals)


def fewer_globals(m: Mover, case: Case) -> Iterator[Case]:
    roots = [name for name in dict.fromkeys(map(root, case.globals)) if m.rng.random() < 0.6]
    yield replace(
        case, globals={p: d for p, d in case.globals.items() if root(p) in roots or ALLOCATED.match(p)}
    )


def each_seeding(m: Mover, case: Case) -> Iterator[Case]:
    """The operands of the hints, dealt round the places that hold data.

    Such operands mostly matter together, and chance sets one at a time.
    """
    formals = {
        name: of.width or 0 for name, of in m.parameters(case)[0].items() if isinstance(of, types.BitVector)
    }
    widths = {
        place: width for place, width in (formals | _cells(m, case)).items() if width > MOST_SMALL_FIELD
    }
    for operands in m.hints.operands[:_MOST_OPERANDS]:
        for turn in range(min(len(operands), _MOST_OPERANDS)):
            dealt = cycle(operands[turn:] + operands[:turn])
            tiles = {
                n: t.filled_with(next(dealt) % (1 << m.tiles.bits(t)))
                for n, t in case.tiles.items()
                if t.writes()
            }
            data = {place: hex(next(dealt) % (1 << width)) for place, width in widths.items()}
            args = {name: data.pop(name) for name in formals if name in data}
            yield case.with_args(args).with_tiles(tiles).having(data)
