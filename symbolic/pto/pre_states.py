"""The symbolic pre-state: any tiles that the model's own allocation builds, with any contents."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache

from concrete.pto import profile
from concrete.pto.vocabulary import OPS, DataType, Layout, Operand, Pad
from symbolic.asl.typed_values import free, well_typed
from symbolic.asl.types import Type
from symbolic.claims.free_inputs import Picks
from symbolic.pto.interface import (
    CONTENTS,
    DESCRIPTOR,
    MEMORY_BYTES,
    PACKED_ELEMENTS,
    PAYLOAD_WORDS,
    PES,
    Model,
    Record,
    State,
)
from symbolic.pto.model import shapes
from symbolic.pto.model.datatypes import element_bits
from symbolic.pto.spec.binding import Binding
from symbolic.pto.splits import ANY, EVERY_KIND, FAMILIES, Split, TileKind
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.solving.grounding import propagate
from symbolic.solving.prover import Prover, proves, proves_by_cases
from symbolic.solving.solver import Solver, shared_fact
from symbolic.terms import arrays, ops, values
from symbolic.terms.dag import (
    BINDERS,
    BOOL,
    GLOBAL,
    INT,
    Bool,
    Int,
    Sort,
    Term,
    Value,
    Word,
    subterms,
    support,
    variable,
)
from symbolic.terms.tables import one_of

Integer = Callable[[str, int, int], Int]
LARGEST_EXTENT, LARGEST_BYTES = 65535, 262144


def word(name: str, width: int = 64) -> Word:
    return variable(name, Sort("bits", width))


AMBIENT = Record(
    memory=variable("memory", Sort("array", 8, MEMORY_BYTES)),
    pad=variable("pad", INT, 0, len(Pad) - 1),
    ring=variable("ring", INT, 0, 15),
    capture=variable("capture", BOOL),
    agent=variable("agent", INT, 0, PES - 1),
    acquire=variable("acquire", BOOL),
    release=variable("release", BOOL),
    reserved=variable("reserved", BOOL),
    reservation=word("reservation"),
)

# Whether the summaries of numeric tiles, and those of masks, agree with their definedness flags. A spec's ops
# are not proved to keep them so, and a proof leaves both free. A case is built by writes, and has both true.
TRUTHFUL: tuple[Term, Term] = variable("truthful tiles", BOOL), variable("truthful masks", BOOL)


def _choice(integer: Integer, name: str, options: list[int]) -> Int:
    return one_of(integer(name, 0, len(options) - 1), options) if len(options) > 1 else options[0]


def _layouts(model: Model, kind: TileKind) -> list[Layout]:
    cube = kind.family == "cube"
    return [each for each in kind.layouts if each in model.layouts and (each in shapes.CUBE_LAYOUTS) == cube]


def describe(model: Model, kind: TileKind, integer: Integer) -> tuple[Record, Bool]:
    """Any descriptor of this kind, and what ties its fields together. Allocation has the last word."""
    wanted = Record(
        predicate=kind.family == "predicate",
        data_type=DataType.U8,
        layout=Layout.RowMajor,
        capacity_bytes=integer("capacity", 0, LARGEST_BYTES),
        valid_rows=integer("valid_rows", 0, LARGEST_EXTENT),
        valid_columns=integer("valid_columns", 0, LARGEST_EXTENT),
    )
    if wanted.predicate:
        rows, columns = integer("rows", 0, LARGEST_EXTENT), integer("columns", 0, LARGEST_EXTENT)
        return wanted.having(rows=rows, columns=columns), True
    layouts = [int(each) for each in _layouts(model, kind)]
    wanted["data_type"] = _choice(
        integer, "data_type", [int(d) for d in kind.data_types if d in model.data_types]
    )
    wanted["layout"] = _choice(integer, "layout", layouts)
    if kind.family == "cube":
        rows, columns = (ops.narrow(extent, 0, LARGEST_EXTENT) for extent in shapes.cube_shape(wanted))
        return wanted.having(rows=rows, columns=columns), True
    # This way round it needs no division. `allocates_no_more` checks that no tile is lost.
    wanted["rows"] = integer("rows", 0, LARGEST_EXTENT)
    wanted["columns"] = _choice(integer, "log_columns", [1 << exponent for exponent in range(16)])
    size = wanted.rows * wanted.columns * element_bits(wanted.data_type)
    wanted["capacity_bytes"] = ops.narrow(size // 8, 0, LARGEST_BYTES)
    full = ops.eq(size, 8 * wanted.capacity_bytes)
    return wanted, ops.and_(full, kind.packed is None or ops.eq(shapes.is_packed(wanted), kind.packed))


def can_allocate(model: Model, kind: TileKind) -> bool:
    if kind.family == "predicate":
        return model.masks
    return bool(_layouts(model, kind)) and any(dtype in model.data_types for dtype in kind.data_types)


def any_linear_tile(
    model: Model, state: State, integer: Integer, **choices: Value
) -> tuple[Record, Bool, Bool]:
    """Any request to ConfigureTile, whether it is accepted, and whether `describe` has the tile it gives."""
    wanted, _ = describe(model, TileKind("linear"), integer)
    wanted["columns"] = integer("columns", 0, LARGEST_EXTENT)
    wanted["capacity_bytes"] = integer("capacity", 0, LARGEST_BYTES)
    run = Run(choices=Choices())
    tile = model.view(model.allocate(run, state, 0, wanted.having(**choices), False)).tiles.get(0)
    full = ops.eq(tile.rows * tile.columns * element_bits(tile.data_type), 8 * tile.capacity_bytes)
    return wanted, ops.not_(run.failed), ops.and_(shapes.is_power_of_two(wanted.columns), full)


def _any(name: str, lo: int, hi: int) -> Int:
    return variable(f"any {name}", INT, lo, hi)


@shared_fact
def allocates_no_more(model: Model, solver: Solver) -> bool:
    """Whether every tile that ConfigureTile accepts has a power of two columns and fills its capacity."""
    choices = model.choices("linear", "any ")
    wanted, accepted, described = any_linear_tile(model, model.any_start(AMBIENT), _any, **choices)
    # The claim is arithmetic on the request. Leaving out the tests of settings only makes it stronger.
    own = support([*wanted.values(), *subterms([described])])
    accepted = ops.and_(*(part for part in ops.conjuncts(accepted) if not support([part]) & ~own))
    keys = [term for term in subterms([wanted.data_type]) if term.op == "var"]
    return proves_by_cases(solver, ops.implies(accepted, described), keys).decided(
        "which tiles can be allocated"
    )


@shared_fact
def _builds_every_tile(model: Binding, family: str, solver: Solver) -> bool:
    """Whether the call that a proof makes after the reset builds all that allocation can.

    That is any request to the general allocator behind the usual one, on any PEs and over any earlier tile.
    The two may differ in fields that are made free anyway. Neither may touch another tile.
    """
    wanted, _ = describe(model, TileKind(family), _any)
    wanted["capacity_bytes"] = _any("capacity", 0, LARGEST_BYTES)
    free_request = wanted.having(
        any_rows=_any("rows", 0, LARGEST_EXTENT), columns=_any("columns", 0, LARGEST_EXTENT)
    )
    if family == "linear":
        wanted["columns"] = free_request.columns
    else:
        free_request["layout"] = _choice(
            _any, "layout" if family == "predicate" else "other layout", list(model.layouts)
        )
        free_request["data_type"] = _choice(_any, "data_type", list(model.data_types))
    if family == "cube":
        wanted["layout"] = free_request.layout
    calls = (
        (None, wanted, model.any_start),
        (model.general_allocator(family), free_request, model.any_history),
    )
    accepted, tiles, claims = [], [], list[Bool]()
    for function, request, start in calls:
        run, before = Run(choices=Choices()), start(AMBIENT)
        asked = request.having(**model.choices(family, "any ", function))
        after = model.allocate(run, before, 0, asked, family == "cube", function)[profile.TILES]
        accepted.append(ops.not_(run.failed))
        tiles.append(
            {k: v for k, v in after.get(0).items() if k not in (*model.given_fields(family), *CONTENTS)}
        )
        claims.append(
            not values.differences(before[profile.TILES], after.put(0, before[profile.TILES].get(0)))
        )
    built = model.tile(after.get(0))
    claims += [accepted[0], values.equal(*tiles), TileKind(family).covers(built)]
    return proves(solver, ops.implies(accepted[1], ops.and_(*claims))).decided("which tiles can be allocated")


@shared_fact
def _keeps_summaries(model: Model, kind: TileKind, solver: Solver) -> bool:
    """Whether `contents_defined` and the count of defined elements follow from the flags, as `_fill` has it.

    By induction: a new tile counts none, and from any count a write adds its element if valid and new.
    """
    assumed, state = _allocated(model, ((0, kind),), solver)
    prover, tile = assumed.fork(), model.view(state).tiles.get(0)
    row, column, count = (
        _any("row", 0, LARGEST_EXTENT),
        _any("column", 0, LARGEST_EXTENT),
        _any("count", 0, PACKED_ELEMENTS),
    )
    run = Run(prover, Choices())
    claims = [ops.not_(tile.contents_defined), ops.eq(tile.defined_valid_elements, 0)]
    summaries = {"defined_valid_elements": count, "contents_defined": variable("any flag", BOOL)}
    state = model.with_fields(state, 0, free_contents(model, "tile0") | summaries)
    valid = ops.and_(row < tile.valid_rows, column < tile.valid_columns)
    count += ops.ite(ops.and_(valid, ops.not_(model.element(run, state, 0, row, column)[1])), 1, 0)
    after = model.view(model.write(run, state, 0, row, column, word("any value"))).tiles.get(0)
    complete = ops.eq(after.defined_valid_elements, tile.valid_rows * tile.valid_columns)
    claims += [ops.eq(after.defined_valid_elements, count), ops.eq(after.contents_defined, complete)]
    proof = prover.refute(ops.and_(ops.not_(run.failed), ops.not_(ops.and_(*claims))), most_effort=2).refutes
    return proof.decided("whether a write keeps count of the defined elements")


def bounds(
    model: Model, kinds: Collection[TileKind], op_names: Sequence[str], solver: Solver
) -> Iterator[str]:
    """The pre-states that the model has, for these ops on such tiles, and that `pre_state` leaves out."""
    yield from _own_bounds(model, tuple(op_names), solver)
    if kinds and not allocates_no_more(model, solver):
        yield "a linear tile's columns are a power of two, and its rows fill its capacity"
    if not isinstance(model, Binding):
        return
    yield from model.kept.bounds if kinds else ()
    for kind in kinds:
        families = [
            each for each in FAMILIES if kind.family in (each, "any") and can_allocate(model, TileKind(each))
        ]
        for family in [each for each in families if not _builds_every_tile(model, each, solver)]:
            general = model.general_allocator(family) or profile.ALLOCATOR_OF[family]
            yield f"tiles are built after the reset and on one PE, though {general} may build others"
        if kind != ANY and not _keeps_summaries(model, kind, solver):
            yield "a tile's summaries agree with its definedness flags, though a write may not keep them so"


@shared_fact
def _own_bounds(model: Model, op_names: tuple[str, ...], solver: Solver) -> list[str]:
    return list(model.bounds(op_names, solver))


def allocate(
    prover: Prover, model: Model, state: State, number: int, kind: TileKind, integer: Integer, prefix: str
) -> State:
    """Assume that allocation succeeds. The variables that `integer` makes must start with `prefix`."""
    wanted, tied = describe(model, kind, integer)
    own = [term for term in subterms(wanted.values()) if term.op == "var"]
    prover.assume_of_few(tied, prefix, own)
    run = Run(prover, Choices())
    choices = model.choices(kind.family, prefix)
    state = model.allocate(run, state, number, wanted.having(**choices), kind.family == "cube")
    succeeds = ops.conjuncts(ops.not_(run.failed))
    # Ops repeat allocation's tests of the settings and the choices. Knowing those as they are spelt prunes
    # the same branches as a solver would, and keeps its many questions about the descriptor small.
    others = (term for term in subterms(succeeds) if term.op == "var" and term not in set(own))
    asked = [term for term in others if term.args[0].startswith((GLOBAL, prefix))]
    known = ops.conjuncts(propagate(ops.and_(*succeeds))) if asked else succeeds
    local = [part for part in known if not support([part]) & ~support(own)]
    prover.assume_of_few(ops.and_(tied, *local), prefix, own)
    state = model.loosen_tile(state, number, kind.family)
    tile = model.view(state).tiles.get(number)
    fields = [value for name, value in tile.items() if name not in CONTENTS and type(value) is Term]
    if beyond := [*asked, *(term for term in subterms(fields) if term.op == "var" and term not in set(own))]:
        prover.assume_as_spelt(
            [part for part in known if type(part) is Term and part not in set(local)], [*own, *beyond]
        )
    prover.assume(ops.and_(*succeeds))
    # The same terms for the same shape in every model: then equal loops are the very same search.
    alike = {
        name: wanted[name]
        for name in ("rows", "columns")
        if run.decide(ops.eq(tile[name], wanted[name])) is True
    }
    # Most proofs need only a few plain consequences of all that.
    prover.dispensable.update(succeeds, known, ops.conjuncts(tied))
    for fact in _plain_facts(tile.having(**alike)):
        if type(fact) is Term and run.decide(fact) is True:
            prover.assume(fact)
            prover.dispensable.difference_update(ops.conjuncts(fact))
    return model.with_fields(state, number, alike)


def _plain_facts(tile: Record) -> list[Bool]:
    facts = [tile.valid_rows <= tile.rows, tile.valid_columns <= tile.columns]
    if shapes.is_cube(tile.layout) is True:
        return [
            *facts,
            tile.valid_rows > 0,
            tile.valid_columns > 0,
            tile.valid_columns <= 4096,
            shapes.cube_supports(tile.data_type),
        ]
    return [*facts, tile.rows * tile.columns <= PAYLOAD_WORDS]


def free_contents(model: Model, name: str) -> Record:
    """A payload and definedness flags of the sizes that this model's tiles have."""
    like = _unallocated(model)
    contents = Record(payload=variable(f"{name}.payload", Sort("array", 64, values.length(like.payload))))
    for field in like.keys() & {"defined_elements", "packed_defined_elements"}:
        contents[field] = arrays.wide(variable(f"{name}.{field}", Sort("array", 1, like[field].width)))
    return contents


@cache
def _unallocated(model: Model) -> Record:
    tile: Record = model.view(model.start(AMBIENT, {})).tiles.get(0)
    return tile


def of_descriptors(formula: Bool) -> Bool:
    """The conjuncts that do not look at any contents."""

    def is_plain(part: Bool) -> bool:
        return not any(term.op in (*BINDERS, "select", "call") for term in subterms([part]))

    return ops.and_(*filter(is_plain, ops.conjuncts(formula)))


def observe(
    prover: Prover | None, model: Model, state: State, number: int, row: Int, column: Int
) -> tuple[Word, Bool]:
    """An element's stored value and definedness. One that the model cannot index is undefined."""
    run = Run(prover, Choices())
    value, defined = model.element(run, state, number, row, column)
    return value, ops.and_(defined, ops.not_(run.failed))


def _fill(
    prover: Prover, model: Model, state: State, number: int, kind: TileKind, stem: str, suffix: str
) -> State:
    """Any payload and any definedness. Where TRUTHFUL holds, the two summaries are as writes leave them."""
    name = stem + suffix
    state = model.with_fields(state, number, free_contents(model, name))
    tile = model.view(state).tiles.get(number)
    extents = tile.valid_rows, tile.valid_columns
    if kind == ANY:  # reading a tile of any kind is costly, and a free flag leaves no state out
        everywhere: Bool = variable(f"{stem}.complete", BOOL)
    else:
        everywhere = Picks().forall(extents, lambda *at: observe(prover, model, state, number, *at)[1])
    # With an empty valid region the flag is set only by a write to the padding.
    settled = ops.or_(ops.and_(extents[0] > 0, extents[1] > 0), variable(f"{name}.written", BOOL))
    complete = ops.and_(tile.allocated, everywhere, settled)
    elements, some = extents[0] * extents[1], variable(f"{name}.count", INT, 0, PACKED_ELEMENTS)
    count = ops.ite(complete, elements, some if kind == ANY else ops.minimum(some, elements))
    truthful = model.keeps_summaries or TRUTHFUL[kind.family == "predicate"]
    summaries = {
        "contents_defined": ops.ite(truthful, complete, variable(f"{stem}.any flag", BOOL)),
        "defined_valid_elements": ops.ite(
            truthful,
            ops.narrow(count, 0, PACKED_ELEMENTS),
            variable(f"{stem}.any count", INT, 0, PACKED_ELEMENTS),
        ),
    }
    return model.with_fields(state, number, summaries)


def _allocate_tile(
    prover: Prover, model: Model, state: State, number: int, kind: TileKind, prefix: str
) -> State:
    return allocate(
        prover, model, state, number, kind, lambda name, lo, hi: variable(prefix + name, INT, lo, hi), prefix
    )


@shared_fact
def _allocated(model: Model, tiles: tuple[tuple[int, TileKind], ...], solver: Solver) -> tuple[Prover, State]:
    """Tiles of these numbers and kinds, and what is assumed of them. Many splits start with the same ones.

    Variables are named by a tile's place among them, so that other numbers mostly give the same queries.
    """
    if not tiles:
        return Prover(solver), model.any_start(AMBIENT)
    earlier, state = _allocated(model, tiles[:-1], solver)
    prover, (number, kind), prefix = earlier.fork(), tiles[-1], f"tile{len(tiles) - 1}."
    if kind != ANY:
        return prover, _allocate_tile(prover, model, state, number, kind, prefix)
    every = [each for each in EVERY_KIND if can_allocate(model, each)]
    cases = [Prover(solver) for _ in range(len(every) + 1)]  # the last is an unallocated tile
    options = [
        _allocate_tile(case, model, state, number, each, prefix)
        for case, each in zip(cases, every, strict=False)
    ]
    state = model.loosen_unallocated(state, number, prefix)
    left = (model.view(state).tiles.get(number)[name] for name in DESCRIPTOR)
    if own := [term for term in subterms(left) if term.op == "var"]:
        cases[-1].assume_of_few(True, prefix, own)  # so that a guard is still settled case by case
    selector = variable(f"{prefix}kind", INT, 0, len(every))
    prover.assume_by_cases(selector, cases)
    for position, option in enumerate(options):
        state = values.merge(selector == position, option, state)
    return prover, state


def pre_state(
    prover: Prover, model: Model, split: Split, op_names: tuple[str, ...], contents: str = ""
) -> State:
    """Given a `contents` suffix, the tiles have the same descriptors but contents of their own."""
    assumed, state = _allocated(model, tuple(split.tiles.items()), prover.solver)
    prover.include(assumed)
    for place, (number, kind) in enumerate(split.tiles.items()):
        state = _fill(prover, model, state, number, kind, f"tile{place}", contents)
    tiles, run = model.view(state).tiles, Run(prover, Choices())
    for covered in split.covered or ():
        pairs = zip(split.tiles, covered, strict=False)
        prover.assume(ops.not_(ops.and_(*(run.decide(kind.covers(tiles.get(n))) for n, kind in pairs))))
    for bound in bounds(model, split.kinds, op_names, prover.solver):
        prover.bound(True, bound)
    return model.loosen(run, state, op_names, split.tiles)


def arguments(model: Model, op: str, split: Split) -> Record:
    def integer(name: str, lo: int, hi: int) -> Int:
        return variable(name, INT, lo, hi)

    def any_value(name: str, operand: Operand) -> Value:
        match operand:
            case Operand.TILE:
                return split.operands[name]
            case Operand.WORD:
                return word(name)
            case Operand.WORD_PER_PE:
                return tuple(word(f"{name}.{pe}") for pe in range(PES))
            case Operand.PAD:
                return integer(name, 0, len(Pad) - 1)
            case Operand.DATA_TYPE:
                return _choice(integer, name, [int(d) for d in split.data_types if d in model.data_types])
        return integer(name, int(operand is Operand.EXTENT), LARGEST_EXTENT)

    return Record({name: any_value(name, operand) for name, operand in OPS[op].items()})


def typed_arguments(prover: Prover, formals: Mapping[str, Type], split: Split) -> Record:
    """Of any op: the split's tiles, and any value of its type for each other parameter."""
    args = Record({name: free(name, of, "") for name, of in formals.items()} | split.operands)
    prover.assume(ops.and_(*(well_typed(args[name], of) for name, of in formals.items())))
    return args
