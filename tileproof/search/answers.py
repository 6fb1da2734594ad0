"""From a satisfiable formula about a transition to small cases."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from concrete.pto import profile
from concrete.pto.ambient import PAD_VALUE, Ambient
from concrete.pto.case import Case, TileCase
from concrete.pto.races import choices_for_order
from concrete.pto.vocabulary import DataType, Layout, Pad
from symbolic import effort
from symbolic.pto.interface import CONTENTS, DESCRIPTOR, PAYLOAD_WORDS, Record
from symbolic.pto.model import shapes
from symbolic.pto.model.datatypes import BITS
from symbolic.pto.pre_states import AMBIENT, TRUTHFUL, free_contents, observe, of_descriptors
from symbolic.pto.spec.binding import Binding
from symbolic.pto.transition import Transition
from symbolic.running.choices import SHUFFLED, UNSHUFFLED, Choices, is_choice
from symbolic.running.run import Run
from symbolic.solving.answers import Status
from symbolic.solving.grounding import Grounding, propagate
from symbolic.solving.prover import refute
from symbolic.solving.solver import Solver
from symbolic.terms import arrays, bits, ops, values
from symbolic.terms.dag import (
    BOOL,
    GLOBAL,
    INT,
    Bits,
    Bool,
    Int,
    Substitution,
    Term,
    Value,
    as_constant,
    substitute,
    subterms,
)
from tileproof.cases.execution import descriptor, empty_tile

# Valid regions to look in first. Within one, every loop over the valid region is known exactly.
_BOXES = ((2, 2), (4, 4))
_GUESSED_BOXES = ((1, 1), (1, 2), (2, 1), (2, 2), (3, 1), (1, 4))
_SMALLER_BOXES = ((1, 1), (1, 2), (2, 1), (1, 4), (3, 1), (4, 1))
_LEAST_PACKED_BYTES = PAYLOAD_WORDS + shapes.CELL_BYTES


def _as_written(formula: Bool) -> Bool:
    written: Bool = substitute(formula, dict.fromkeys(TRUTHFUL, True))
    return written


def guess(t: Transition, formula: Bool, solver: Solver) -> Iterator[Case]:
    """Fix small descriptors first, from what the formula says of them alone. The rest is then easy."""
    solver, formula = solver.limited(effort.GUESSING_WORK), _as_written(formula)
    search = _Answer(t, solver)
    shaping = of_descriptors(propagate(formula))
    for box in _GUESSED_BOXES:
        fills = ops.or_(
            *(values.equal((each.valid_rows, each.valid_columns), box) for each in search.regions)
        )
        shaped = ops.and_(shaping, search.within(box), fills)
        for most in (128, 512):
            if (
                fixed := _descriptors(t, solver, ops.and_(shaped, search.small_capacities(most)))
            ) is not None:
                search.fixed = fixed
                search.ground(substitute(formula, fixed), box)
                if search.prefer(True):
                    yield from search.cases()
                break


def _descriptors(t: Transition, solver: Solver, shaped: Bool) -> dict[Term, Value] | None:
    answer = solver.check(shaped)
    if answer.status is not Status.SAT:
        return None
    sizing = [name for name in answer.values if name.args[0].startswith(("tile", "valid_", "columns"))]
    # Where a kind has one element width, its data type costs nothing and may matter.
    open_types = [
        f"tile{n}.data_type"
        for n, kind in enumerate(t.split.kinds)
        if len({BITS[d] for d in kind.data_types}) == 1
    ]
    return {name: answer.values[name] for name in sizing if name.args[0] not in open_types}


def find(t: Transition, formula: Bool, solver: Solver, smallest: bool) -> Iterator[Case]:
    search, formula = _Answer(t, solver), _as_written(formula)
    small = ops.and_(formula, search.within(_BOXES[-1]))
    only_large = smallest and refute(solver, small, t.pick.points, 2).status is Status.UNSAT
    if only_large and refute(solver, formula, t.pick.points, 2).status is Status.UNSAT:
        return  # it takes a tile whose summaries are untrue
    yield from () if only_large else guess(t, formula, solver)
    for box in () if only_large else _BOXES:
        search.ground(ops.and_(formula, search.within(box)), box)
        if search.prefer(search.small_capacities(512), True):
            if smallest:
                search.prefer(*(search.within(small) for small in _SMALLER_BOXES if small < box))
                search.prefer(search.small_capacities(128))
            yield from search.cases()
        elif not smallest and refute(solver, formula, t.pick.points, 1).status is Status.UNSAT:
            return
    search.ground(formula, (1, 1))
    if (smallest and search.prefer_thin()) or search.prefer(True):
        for size in search.sizes() if smallest else ():
            search.minimise(size)
        yield from search.cases()


class _Answer:
    def __init__(self, t: Transition, solver: Solver) -> None:
        self.t, self.solver = t, solver
        self.fixed: dict[Term, Value] = {}
        self.tiles = [t.before.tiles.get(number) for number in t.split.tiles]
        self.regions = [*self.tiles, *([t.args] if "valid_rows" in t.args else [])]

    def ground(self, formula: Bool, box: tuple[int, int]) -> None:
        picked = [tuple(substitute(x, self.fixed) for x in point) for point in self.t.pick.points]
        grounded = Grounding(formula, picked, exact=True)
        points = [*product(*map(range, box)), *((n,) for n in range(box[0] * box[1]))]
        for depth in (1, 2 if box == (1, 1) else 0):
            grounded.use_everywhere(points)
            grounded.deepen(depth)
        self.formula = grounded.formula
        terms = list(subterms([self.formula]))
        self.reads = [term for term in terms if term.op == "select"]
        self.choices = [term for term in terms if term.op == "call" and _is_free(term)]
        self.positions = [call.args[-2:] for call in grounded.calls if call.args[0].name.endswith("index")]
        parts = [part for term in (*self.reads, *self.choices) for part in (term, *term.args[1:])]
        self.wanted = [*parts, *(coordinate for position in self.positions for coordinate in position)]

    def within(self, box: tuple[int, int]) -> Bool:
        def fits(region: Record) -> Bool:
            inside = ops.between(1, region.valid_rows, box[0]), ops.between(1, region.valid_columns, box[1])
            return ops.implies(region.get("allocated", True), ops.and_(*inside))

        return ops.and_(*map(fits, self.regions))

    def small_capacities(self, most: int) -> Bool:
        least = (
            _LEAST_PACKED_BYTES if kind.packed and DataType.U8 in kind.data_types else 0
            for kind in self.t.split.kinds
        )
        return ops.and_(
            *(tile.capacity_bytes <= max(most, low) for tile, low in zip(self.tiles, least, strict=True))
        )

    def sizes(self) -> list[Int]:
        extents = sum(region.valid_rows + region.valid_columns for region in self.regions)
        return [extents, sum(tile.capacity_bytes for tile in self.tiles) // shapes.CELL_BYTES]

    def prefer(self, *conditions: Bool) -> bool:
        """Keep to the first of these that can hold."""
        for condition in conditions:
            answer = self.solver.check(ops.and_(self.formula, condition), self.wanted)
            if answer.status is Status.SAT:
                self.formula, self.values = ops.and_(self.formula, condition), answer.values | self.fixed
                return True
        return False

    def prefer_thin(self) -> bool:
        """One long row or column in a plain layout is far easier to find than any large case."""
        patient = self.solver
        self.solver = patient.limited(2 * effort.GUESSING_WORK)
        plain = [ops.not_(ops.among(tile.layout, (Layout.ZN, Layout.NZ))) for tile in self.tiles]
        thin = ([each[extent] <= 1 for each in self.regions] for extent in ("valid_rows", "valid_columns"))
        found = self.prefer(*(ops.and_(*plain, *each) for each in thin))
        self.solver = patient
        return found

    def minimise(self, size: Int) -> None:
        """There is a case already, so a smaller one is not worth a long wait."""
        self.solver = self.solver.limited(effort.MINIMISING_WORK)
        low, enough = 0, self.solver.session.spent + 3 * effort.MINIMISING_WORK
        while low < (current := self.value(size)) and self.solver.session.spent < enough:
            bound = min(max(2 * low, 8), (low + current) // 2)
            if not self.prefer(size <= bound):
                low = bound + 1
        self.formula = ops.and_(self.formula, size <= current)

    def value(self, term: Value) -> Value:
        """A variable that the solver was not asked about takes its least value."""
        if type(term) is not Term:
            return term
        if term in self.values:
            return self.values[term]
        names = [each for each in subterms([term]) if each.op == "var"]
        return Substitution({name: self.values.get(name, _least(name)) for name in names})(term)

    def number(self, term: Value) -> Value:
        if isinstance(term, dict):
            return {name: self.number(field) for name, field in term.items()}
        value = tuple(map(self.number, term)) if isinstance(term, tuple) else self.value(term)
        return value.value if type(value) is Bits else value

    def cells(self, array: Term) -> dict[int, int]:
        return {self.number(read.args[1]): self.number(read) for read in self.reads if read.args[0] is array}

    def cases(self) -> Iterator[Case]:
        """The solver gives a value to all that allocation looks at, but mostly the usual ones will do."""
        case = self._case()
        operands = tuple(f"{profile.TILES}[{number}]." for number in case.tiles)
        asked = {
            term.args[0].removeprefix(GLOBAL) for term in subterms([self.t.formula()]) if term.op == "var"
        }
        usual = {k: v for k, v in case.globals.items() if k not in asked and not k.startswith(operands)}
        yield replace(case, globals=usual)
        if usual != case.globals:
            yield case

    def _case(self) -> Case:
        t = self.t
        flags = {
            name: self.number(AMBIENT[name]) for name in ("ring", "capture", "agent", "acquire", "release")
        }
        tiles = {
            number: self._tile(n)
            for n, number in enumerate(t.split.tiles)
            if self.value(self.tiles[n].allocated)
        }
        ambient = Ambient(
            dict(sorted(self.cells(AMBIENT.memory).items())),
            Pad(self.value(AMBIENT.pad)),
            reservation=self.number(AMBIENT.reservation) if self.value(AMBIENT.reserved) else None,
            **flags,
        )
        args, others = {name: self.number(value) for name, value in t.args.items()}, self._globals()
        # With data attributes present, their pad value is the ambient's, even if that is Null.
        others |= {PAD_VALUE: int(ambient.pad)} if others.get(profile.HAS_ATTRIBUTES) else {}
        return Case(
            t.op.lower(),
            t.op,
            args,
            tiles,
            others | ambient.by_path(),
            self._choices(),
            t.bypass,
            inputs=t.pick.inputs(self.values) | {f"{role} tile": number for role, number in t.spare.items()},
        )

    def _globals(self) -> dict[str, int]:
        stored = {name.args[0]: int(self.number(name)) for name in self.values if name.op == "var"}
        stored |= {
            f"{read.args[0].args[0]}[{self.number(read.args[1])}]": self.number(read) for read in self.reads
        }
        # A case has no word for a tile's other fields, such as its location, so it sets them afterwards.
        for number, tile in zip(self.t.split.tiles, self.tiles, strict=True):
            if not self.value(tile.allocated) and isinstance(
                self.t.model, Binding
            ):  # it may be a released one
                tile = self.t.before.state[profile.TILES].get(number)
            for name in tile.keys() - {*CONTENTS, *(DESCRIPTOR if isinstance(tile, Record) else ())}:
                if (
                    type(tile[name]) is Term
                    and tile[name].sort.kind != "array"
                    and any(term in self.values for term in subterms([tile[name]]) if term.op == "var")
                ):
                    stored[f"{GLOBAL}{profile.TILES}[{number}].{name}"] = int(self.number(tile[name]))
        return {
            path.removeprefix(GLOBAL): value
            for path, value in sorted(stored.items())
            if path.startswith(GLOBAL)
        }

    def _choices(self) -> frozenset[tuple[int, ...]]:
        chosen = {
            self.number(call.args[1:])
            for call in self.choices
            if is_choice(call) and self.value(call) is True
        }
        taken: dict[int, int] = {}
        count = 0
        for call in [call for call in self.choices if not is_choice(call)]:
            (size, argument), answer = self.number(call.args[1:]), self.number(call)
            if max(argument, answer) < size:
                count = max(count, size)
                taken.setdefault(*((argument, answer) if call.args[0] is SHUFFLED else (answer, argument)))
        if not taken or len(set(taken.values())) < len(taken):
            return frozenset(chosen)
        rest = iter(sorted(set(range(count)) - set(taken.values())))
        return choices_for_order(
            [taken[position] if position in taken else next(rest) for position in range(count)]
        )

    def _tile(self, number: int) -> TileCase:
        field = Record({name: self.value(self.tiles[number][name]) for name in DESCRIPTOR})
        empty = empty_tile(field)
        physical = (0, 0) if empty.predicate else (field["rows"], field["columns"])
        small = empty.valid[0] * empty.valid[1] <= 64
        positions = [
            *(product(*map(range, empty.valid)) if small else [(0, 0)]),
            *(p for p in map(self.number, self.positions) if _inside(p, empty.valid) or _inside(p, physical)),
        ]
        elements = self._elements(number, empty, positions)
        stale = {
            index: word
            for index, word in self.cells(free_contents(self.t.model, f"tile{number}").payload).items()
            if word
        }
        padding: dict[tuple[int, int], int | None] = {
            p: value for p, value in elements.items() if value is not None and not _inside(p, empty.valid)
        }
        if small:
            rows = tuple(tuple(elements[r, c] for c in range(empty.valid[1])) for r in range(empty.valid[0]))
            return replace(empty, values=rows if all(empty.valid) else None, elements=padding, stale=stale)
        fill = elements[0, 0] or 0
        odd = {p: value for p, value in elements.items() if value != fill and _inside(p, empty.valid)}
        return replace(empty, fill=fill, elements=odd | padding, stale=stale)

    def _elements(
        self, number: int, empty: TileCase, positions: Sequence[tuple[int, int]]
    ) -> dict[tuple[int, int], int | None]:
        """Read the solver's storage through the model. What it left open is a defined zero."""
        model, free = self.t.model, free_contents(self.t.model, f"tile{number}")
        contents = Record(
            payload=_with(
                arrays.filled(bits.zeros(64), free.payload.sort.length), self.cells(free.payload).items()
            )
        )
        for name in free.keys() - {"payload"}:
            cleared = (1 << index for index, flag in self.cells(free[name].args[0]).items() if not flag)
            contents[name] = bits.const(free[name].width, ~sum(cleared))
        cube = empty.layout in shapes.CUBE_LAYOUTS
        state = model.allocate(
            Run(choices=Choices()), model.start(AMBIENT, {}), number, descriptor(empty), cube
        )
        state = model.with_fields(state, number, contents)
        read = {position: observe(None, model, state, number, *position) for position in positions}
        return {
            position: as_constant(value).value if defined else None
            for position, (value, defined) in read.items()
        }


def _with(array: Term, cells: Iterable[tuple[int, int]]) -> Term:
    for index, value in cells:
        array = arrays.store(array, True, index, 0, Bits(array.width, value))
    return array


def _inside(position: tuple[int, int], extents: tuple[int, int]) -> bool:
    return position[0] < extents[0] and position[1] < extents[1]


def _is_free(call: Term) -> bool:
    return is_choice(call) or call.args[0] in (SHUFFLED, UNSHUFFLED)


def _least(name: Term) -> Value:
    return False if name.sort is BOOL else name.lo if name.sort is INT else bits.zeros(name.width)
