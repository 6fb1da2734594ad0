"""Cases that are near a given one. Most of them stay legal, and trying one costs less than finding out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, cycle, product
from random import Random

from concrete.pto.case import Case, TileCase
from symbolic.asl import types
from symbolic.asl.transitions import parameter_types
from symbolic.asl.typed_values import Datum, number_of
from symbolic.asl.types import Type
from symbolic.pto.spec.operations import WORD
from symbolic.pto.spec.records import Field
from tileproof.search import tiles
from tileproof.search.guards import ALLOCATED
from tileproof.search.hints import MOST_SMALL_FIELD, Hints
from tileproof.search.revision import Revision
from tileproof.search.trials import owners, word_of
from tileproof.search.values import Values

ROWS, COLUMNS = 0, 1
_BYTE = types.BitVector(8)
_MOST_WAYS_TO_RESIZE, _MOST_LABELS, _MOST_REGISTERS, _MOST_SEEDS = 10, 8, 64, 3


class Variations:
    def __init__(self, side: Revision, hints: Hints, rng: Random, examples: Sequence[Case] = ()) -> None:
        """`examples` are witnesses of other instructions, whose tiles are worth imitating."""
        self._side, self._hints, self._rng = side, hints, rng
        self._values = Values(hints, rng)
        self._examples = [case for case in examples if any(tile.writes() for tile in case.tiles.values())]

    def of(self, case: Case, reads: Sequence[str]) -> Case:
        """`reads` are the paths of the globals that the case was seen to read."""
        ways: list[tuple[Callable[[Case, Sequence[str]], Case | None], float]] = [
            (self._other_argument, 3),
            (self._other_global, 2 * bool(reads)),
            (self._other_data, (1 if case.tiles else 4) * bool(reads)),
            (self._flooded, (0.5 if case.tiles else 2) * bool(reads)),
            (self._fewer_globals, 0.7 * bool(case.globals)),
        ]
        if case.tiles:
            ways += [
                (self._other_elements, 4),
                (self._other_type, 1.5),
                (self._other_shape, 2),
                (self._other_trait, 1),
                (self._imitation, 4 * bool(self._examples)),
            ]
        functions, weights = zip(*ways, strict=True)
        for way in self._rng.choices(functions, weights, k=self._rng.choice([1, 1, 1, 2, 2, 3])):
            case = way(case, reads) or case
        return case

    # Arguments and globals.

    def _formals(self, case: Case) -> tuple[dict[str, Type], list[str]]:
        """The arguments that are values, with their types, and those that are tiles."""
        operation = self._side.operation(case)
        roles = [p.variable for p in operation.parameters if p.type in self._hints.tile_number_types]
        formals = parameter_types(self._side.executor, operation)
        return {name: of for name, of in formals.items() if name not in roles}, roles

    def _other_argument(self, case: Case, _: Sequence[str]) -> Case | None:
        if case.form == WORD:
            return self._other_field(case)
        rng, (formals, roles) = self._rng, self._formals(case)
        if len(roles) > 1 and rng.random() < 0.15:
            first, second = rng.sample(roles, 2)
            return replace(case, args=case.args | {first: case.args[second]})
        if not formals:
            return None
        name = rng.choice(list(formals))
        return replace(case, args=case.args | {name: self._values.datum(formals[name], case.args[name])})

    def _fields(self, case: Case) -> list[Field]:
        forms = [each for each in owners(self._side, *word_of(case)) if each.name == case.op]
        return list(forms[0].fields) if forms else []

    def _other_field(self, case: Case) -> Case | None:
        rng, word = self._rng, word_of(case)[0]
        if not (fields := self._fields(case)):
            return None
        field = rng.choice(fields)
        alike = rng.choice([each for each in fields if each.width == field.width])
        copied = sum((word >> p.instruction_lsb) % (1 << p.width) << p.value_lsb for p in alike.pieces)
        [value] = rng.choices(
            [rng.getrandbits(field.width), copied, self._values.bits(field.width)], [2, 1, 4]
        )
        return _with_fields(case, [field], value)

    def _set(self, case: Case, paths: Iterable[str]) -> Case:
        variables, data = self._side.globals, dict(case.globals)
        for path in paths:
            old = data[path] if path in data else variables.read(self._side.reset, path)
            data[path] = self._values.datum(variables.place(path).type, old)
        return replace(case, globals=data)

    def _other_global(self, case: Case, reads: Sequence[str]) -> Case:
        """Each global gets the same chance, however many of its parts were read."""
        name = self._rng.choice(list(dict.fromkeys(map(root, reads))))
        return self._set(case, [self._rng.choice([path for path in reads if root(path) == name])])

    def _other_data(self, case: Case, reads: Sequence[str]) -> Case:
        """Registers and memory: elements of arrays, which rarely decide whether an instruction is legal."""
        rng, variables = self._rng, self._side.globals
        data = [p for p in reads if p.endswith("]") and isinstance(variables.place(p).type, types.BitVector)]
        words = [p for p in data if variables.place(p).type != _BYTE]
        share, byte_share = rng.choice([0.3, 0.6, 1]), rng.choice([0, 0.5, 1])
        if rng.random() < 0.4:  # corner cases of arithmetic need all their operands at once
            widths = {p: getattr(variables.place(p).type, "width", 0) for p in words}
            corners = {
                p: hex(self._values.special(rng.choice([w, min(w, 32)]))) for p, w in widths.items() if w
            }
            return replace(case, globals=case.globals | corners)
        case = self._set(case, [p for p in data if rng.random() < (share if p in words else byte_share)])
        given = [path for path in words if path in case.globals]
        if len(given) > 1 and rng.random() < 0.15:
            first, second = rng.sample(given, 2)
            return replace(case, globals=case.globals | {first: case.globals[second]})
        return case

    def _flooded(self, case: Case, reads: Sequence[str]) -> Case:
        """With values beside those that were read, so that another field or address gets more than zero."""
        variables, more = self._side.globals, dict[str, Datum]()
        for array in dict.fromkeys(path.rpartition("[")[0] for path in reads if path.endswith("]")):
            of, whole = variables.place(f"{array}[0]").type, variables.type_of(array)
            if of == _BYTE and isinstance(whole, types.ArrayOf) and whole.length:
                more[f"{array}[0..{whole.length - 1}]"] = hex(self._rng.randrange(1, 256))
            elif (
                isinstance(of, types.BitVector)
                and of.width
                and not variables.has(f"{array}[{_MOST_REGISTERS}]")
            ):
                beside = (f"{array}[{n}]" for n in range(_MOST_REGISTERS))
                more |= {
                    p: hex(self._values.mixed(of.width))
                    for p in beside
                    if p not in reads and variables.has(p)
                }
        return replace(case, globals=more | case.globals)

    def _fewer_globals(self, case: Case, _: Sequence[str]) -> Case:
        roots = [name for name in dict.fromkeys(map(root, case.globals)) if self._rng.random() < 0.6]
        kept = {path: d for path, d in case.globals.items() if root(path) in roots or ALLOCATED.match(path)}
        return replace(case, globals=kept)

    # Tiles.

    def _other_elements(self, case: Case, _: Sequence[str] = ()) -> Case:
        """Few distinct values make ties, within a tile and between tiles."""
        rng, count = self._rng, self._rng.choice([2, 3, 6, 40, 40])
        value = rng.choice([self._values.special, self._values.bits, self._values.mixed])
        pools = cache(lambda width: [value(width) for _ in range(count)])
        return self._refilled(case, lambda width: rng.choice(pools(width)), rng.choice([0.5, 1, 1]))

    def _refilled(self, case: Case, value: Callable[[int], int], share: float = 1) -> Case:
        def refilled(tile: TileCase) -> TileCase:
            width, (rows, columns) = tiles.width(self._side, tile), tile.valid
            values = tuple(tuple(value(width) for _ in range(columns)) for _ in range(rows))
            return replace(tile, values=values, fill=None)

        chosen = {n: refilled(t) for n, t in case.tiles.items() if t.writes() and self._rng.random() < share}
        return replace(case, tiles=case.tiles | chosen)

    def _other_type(self, case: Case, _: Sequence[str]) -> Case | None:
        rng, side = self._rng, self._side
        old = tiles.label(side, rng.choice(list(case.tiles.values())), "data_type")
        labels = side.random.tiles.choices["data_type"]
        named = [each for each in labels if each in side.edits.near_tokens]
        retyped = self.retyped(case, old, rng.choice(named if named and rng.random() < 0.3 else labels))
        return retyped and (self._other_elements(retyped) if rng.random() < 0.8 else retyped)

    def retyped(self, case: Case, old: str, new: str) -> Case | None:
        """With another data type in the tiles, the arguments and the globals that had one."""
        side = self._side
        chosen = [n for n, tile in case.tiles.items() if tiles.label(side, tile, "data_type") == old]
        remade = tiles.remade(side, case.tiles, {n: {"data_type": new} for n in chosen})
        codes = {table[old]: table[new] for table in self._hints.type_codes if old in table and new in table}
        data = {path: codes.get(d, d) if "type" in path else d for path, d in case.globals.items()}
        args = {name: new if datum == old else datum for name, datum in case.args.items()}
        return _with_tiles(replace(case, args=args, globals=data), remade)

    def _other_shape(self, case: Case, _: Sequence[str]) -> Case | None:
        rng, axis = self._rng, self._rng.choice([ROWS, COLUMNS])
        extent = rng.choice(list(case.tiles.values())).valid[axis]
        size = rng.choice([1, 2, 3, 3, 4, 5, 7, 8, 9, 17, extent + 1])
        reshaped = self.reshaped(case, axis, extent, size, rng)
        return reshaped and (self._other_elements(reshaped) if rng.random() < 0.7 else reshaped)

    def reshaped(
        self, case: Case, axis: int, extent: int, size: int, rng: Random | None = None, but: int | None = None
    ) -> Case | None:
        """The extents that are alike change together, in the tiles and in the globals that repeat them.

        Two may be alike by chance. With `rng`, some are therefore left as they are, and so is tile `but`.
        """

        def chance(probability: float) -> bool:
            return rng.random() < probability if rng else probability > 0.5

        ambiguous = any(tile.valid == (extent, extent) for tile in case.tiles.values())
        across, some = chance(0.2 if ambiguous else 0.7), chance(0.3)
        traits = {
            number: {
                name: size
                for at, name in enumerate(("valid_rows", "valid_columns"))
                if tile.valid[at] == extent and (across or at == axis) and not (some and chance(0.5))
            }
            for number, tile in case.tiles.items()
            if number != but
        }
        if (remade := tiles.remade(self._side, case.tiles, traits, alike=chance(0.8))) is None:
            return None
        numbers = {tile.columns: remade[n].columns for n, tile in case.tiles.items() if tile.columns}
        numbers = {old: new for old, new in numbers.items() if old != new} | {extent: size}
        data = {
            path: hex(numbers[number_of(datum)] or 0)
            for path, datum in case.globals.items()
            if "Dimension" in path and type(datum) is str and number_of(datum) in numbers
            if not ambiguous or chance(0.6)
        }
        return _with_tiles(replace(case, globals=case.globals | data), remade)

    def _other_trait(self, case: Case, _: Sequence[str]) -> Case | None:
        """Another layout or the like, more columns of padding, values in the padding, or a hole."""
        rng, side = self._rng, self._side
        number, tile = rng.choice(list(case.tiles.items()))
        chosen = case.tiles if rng.random() < 0.5 else {number: tile}
        kind = rng.randrange(4)
        if kind == 0:
            trait, labels = rng.choice(list(side.random.tiles.choices.items()))
            traits = {trait: rng.choice(labels)}
            return _with_tiles(case, tiles.remade(side, case.tiles, dict.fromkeys(chosen, traits)))
        if kind == 1:
            wider = {n: {"columns": 2 * (each.columns or 1)} for n, each in chosen.items()}
            return _with_tiles(case, tiles.remade(side, case.tiles, wider))
        rows, columns = (max(extent, 1) for extent in tile.valid)
        row, column = rng.randrange(rows), rng.randrange(columns)
        outside = (row, columns) if columns < (tile.columns or 0) else (rows, column)
        extra = {outside: self._values.bits(tiles.width(side, tile))} if kind == 2 else {(row, column): None}
        return _with_tiles(case, {number: replace(tile, elements=tile.elements | extra)})

    def _imitation(self, case: Case, _: Sequence[str]) -> Case | None:
        rng, side = self._rng, self._side
        theirs = [tile for tile in rng.choice(self._examples).tiles.values() if tile.writes()]
        ours = [number for number, tile in case.tiles.items() if tile.writes()]
        if not ours:
            return None
        model, first = theirs[0], case.tiles[ours[0]]
        labels = [tiles.label(side, tile, "data_type") for tile in (first, model)]
        case = self.retyped(case, *labels) or case if labels[0] != labels[1] else case
        for axis in (ROWS, COLUMNS):
            if model.valid[axis] > first.valid[axis]:
                case = self.reshaped(case, axis, first.valid[axis], model.valid[axis], rng) or case
        theirs = rng.choice([theirs, theirs, theirs[::-1]])
        copies = {n: tiles.filled_like(case.tiles[n], tile) for n, tile in zip(ours, theirs, strict=False)}
        return _with_tiles(case, copies)

    # Sweeps, for what chance would take too long to come to.

    def resized(self, case: Case, axis: int, size: int) -> Iterator[Case]:
        """Some ways to give the main tile this extent, of which a legal one is likely to come early."""
        extent, made = main_tile(case).valid[axis], [case]
        ways = [(rng, None) for rng in (None, *[self._rng] * _MOST_WAYS_TO_RESIZE)]
        for rng, but in [*ways, *((None, number) for number in case.tiles)] if extent != size else ():
            other = self.reshaped(case, axis, extent, size, rng, but)
            if other and other not in made and main_tile(other).valid[axis] == size:
                made.append(other)
                yield other

    def each_argument(self, case: Case) -> Iterator[Case]:
        """Each label and truth value of each argument, each two operands as one, and the tiles renumbered."""
        formals, roles = ({}, []) if case.form == WORD else self._formals(case)
        for name, of in formals.items():
            options = (
                of.labels if isinstance(of, types.Enumeration) else [False, True] * (of == types.BOOLEAN)
            )
            for other in (each for each in options[:_MOST_LABELS] if each != case.args[name]):
                yield self._refilled(replace(case, args=case.args | {name: other}), self._values.mixed)
        for first, second in combinations(roles, 2):
            yield self._refilled(
                replace(case, args=case.args | {first: case.args[second]}), self._values.mixed
            )
        if case.tiles and roles:
            numbers = dict(zip(sorted(case.tiles), sorted(case.tiles, reverse=True), strict=True))
            args = {role: numbers.get(case.args[role], case.args[role]) for role in roles}
            yield replace(case, args=case.args | args, tiles={numbers[n]: t for n, t in case.tiles.items()})

    def each_seeding(self, case: Case, reads: Sequence[str]) -> Iterator[Case]:
        """The operands of the edited functions' counterexamples, dealt round the places that hold data.

        Such operands mostly matter together, and chance sets one at a time.
        """
        variables, formals = self._side.globals, {} if case.form == WORD else self._formals(case)[0]
        read = {path: variables.place(path).type for path in reads if path.endswith("]")}
        widths = {
            place: of.width
            for place, of in (formals | read).items()
            if isinstance(of, types.BitVector) and (of.width or 0) > MOST_SMALL_FIELD
        }
        written = {number: tile for number, tile in case.tiles.items() if tile.writes()}
        for operands in self._hints.operands[:_MOST_SEEDS]:
            for turn in range(min(len(operands), _MOST_SEEDS)):
                dealt = cycle(operands[turn:] + operands[:turn])
                filled = {
                    n: replace(
                        t, values=None, elements={}, fill=next(dealt) % (1 << tiles.width(self._side, t))
                    )
                    for n, t in written.items()
                }
                data = {place: hex(next(dealt) % (1 << (width or 0))) for place, width in widths.items()}
                args = case.args | {name: data.pop(name) for name in formals if name in data}
                yield replace(case, args=args, tiles=case.tiles | filled, globals=case.globals | data)

    def each_field(self, case: Case, reads: Sequence[str]) -> Iterator[Case]:
        """Each number of the edits in each field of a word, and in all the fields of one width."""
        fields, case = self._fields(case), self._flooded(case, reads)
        widths = dict.fromkeys(each.width for each in fields)
        groups = [[each for each in fields if each.width == width] for width in widths]
        groups = [group for group in groups if len(group) > 1] + [[each] for each in fields]
        yield case
        for number, group in product([n for found in self._hints.constants for n in found][:4], groups):
            if not number >> group[0].width:
                yield _with_fields(case, group, number)

    def each_type(self, case: Case) -> Iterator[Case]:
        side = self._side
        old, labels = tiles.label(side, main_tile(case), "data_type"), side.random.tiles.choices["data_type"]
        for new in sorted(labels, key=lambda label: label not in side.edits.near_tokens):
            if retyped := self.retyped(case, old, new):
                yield self._refilled(retyped, self._values.mixed)

    def cornered(self, case: Case) -> Case:
        """With zero, the sign bit alone, all ones and one, so that two tiles hold them in every pairing."""

        def filled(order: int, tile: TileCase) -> TileCase:
            sign, (rows, columns) = 1 << tiles.width(self._side, tile) - 1, tile.valid
            corners = 0, sign, 2 * sign - 1, 1
            flat = [corners[n // 4 ** (order % 2) % 4] for n in range(rows * columns)]
            values = tuple(tuple(flat[row * columns : (row + 1) * columns]) for row in range(rows))
            return replace(tile, values=values, fill=None, elements={})

        written = [(number, tile) for number, tile in case.tiles.items() if tile.writes()]
        return replace(case, tiles=case.tiles | {n: filled(k, tile) for k, (n, tile) in enumerate(written)})

    def at_extremes(self, case: Case, axis: int) -> Iterator[Case]:
        """With the counts among the arguments as large as the extent, and a rising and a falling ramp.

        A ramp has its extremes at the two ends, so stopping short or wrapping round gives another result.
        """
        formals = {} if case.form == WORD else self._formals(case)[0]
        counts = {
            name: min(main_tile(case).valid[axis], max(hi for _, hi in of.ranges))
            for name, of in formals.items()
            if isinstance(of, types.Integer) and of.ranges and min(of.ranges)[0] > 0
        }
        for rising in (True, False):
            yield self._ramped(replace(case, args=case.args | counts), axis, rising)

    def _ramped(self, case: Case, axis: int, rising: bool) -> Case:
        def ramp(tile: TileCase) -> TileCase:
            (rows, columns), most = tile.valid, (1 << max(tiles.width(self._side, tile) - 1, 1)) - 1
            steps = [1 + n * min(most, tile.valid[axis]) // tile.valid[axis] for n in range(tile.valid[axis])]
            steps = steps if rising else steps[::-1]
            values = tuple(tuple(steps[(r, c)[axis]] for c in range(columns)) for r in range(rows))
            return replace(tile, values=values, fill=None, elements={})

        return replace(case, tiles={n: ramp(t) if t.writes() else t for n, t in case.tiles.items()})


def with_word(case: Case, word: int, length: int) -> Case:
    return replace(case, args=dict(zip(case.args, (hex(word), length), strict=True)))


def _with_fields(case: Case, fields: Sequence[Field], value: int) -> Case:
    word, length = word_of(case)
    for piece in (piece for field in fields for piece in field.pieces):
        mask = (1 << piece.width) - 1
        word = (
            word & ~(mask << piece.instruction_lsb)
            | (value >> piece.value_lsb & mask) << piece.instruction_lsb
        )
    return with_word(case, word, length)


def root(path: str) -> str:
    return path.partition("[")[0].partition(".")[0]


def main_tile(case: Case) -> TileCase:
    """The first of the largest that hold values, and numbers if any does."""
    return max(
        case.tiles.values(),
        key=lambda tile: (bool(tile.writes()), not tile.predicate, tile.valid[0] * tile.valid[1]),
    )


def _with_tiles(case: Case, changed: dict[int, TileCase] | None) -> Case | None:
    return None if changed is None else replace(case, tiles=case.tiles | changed)
