"""Lemmas about tile storage and event capture, under the pseudo-op STORAGE. Their inputs are all picked."""

from collections.abc import Iterator
from dataclasses import replace

from concrete.pto import profile
from properties.pto import defects
from properties.pto.suite import SUITE
from symbolic.claims.claim import Claim, same
from symbolic.claims.properties import Defect
from symbolic.claims.scenario import Domain, Scenario
from symbolic.pto import pre_states
from symbolic.pto.interface import (
    AT_REST,
    EVENT_BUFFER,
    PAYLOAD_WORDS,
    Record,
    access_at,
    all_collide,
    any_accesses,
)
from symbolic.pto.model import shapes
from symbolic.pto.model.datatypes import element_bits, low_bits
from symbolic.pto.single_tiles import EVERY_FAMILY, EVERY_KIND, allocated, requested
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.terms import bits, ops, values
from symbolic.terms.dag import Bool, Int
from symbolic.terms.loop_terms import Point


def _run(s: Scenario) -> Run:
    """A run that records failures, in a replay too."""
    return Run(s.prover, Choices())


def _indexable(tile: Record) -> Bool:
    """ConfigureTile also accepts layouts that have no index: part of a fractal, or ImplementationDefined."""
    return ops.or_(shapes.is_cube(tile.layout), shapes.is_linear(tile))


def _position(s: Scenario, tile: Record, prefix: str = "") -> tuple[Point, Bool]:
    row, column = s.pick.point(**{f"{prefix}row": 65535, f"{prefix}column": 65535})
    rows, columns = (tile.valid_rows, tile.valid_columns) if tile.predicate else (tile.rows, tile.columns)
    return (row, column), ops.and_(row < rows, column < columns)


def _elements(s: Scenario) -> Int:
    wanted = requested(s)[0]
    return wanted.rows * wanted.columns


CUBE_ELEMENTS = Defect(
    "cube-elements",
    f"{profile.CUBE_ELEMENTS} admits 32,768 elements but is annotated for 16,384.",
    lambda s: s.split == "cube" and ops.between(PAYLOAD_WORDS // 2 + 1, _elements(s), PAYLOAD_WORDS),
)
MASK_CAPACITY = replace(
    defects.mask_capacity, condition=lambda s: s.split == "predicate" and defects.overcharged(requested(s)[0])
)
MASK_INDEX = Defect(
    "mask-index-range",
    "A predicate tile may have 32,768 elements, but its index is annotated for 16,384.",
    lambda s: s.split == "predicate" and _elements(s) > PAYLOAD_WORDS // 2,
)


def _allowed(wanted: Record, family: str) -> Bool:
    """The capacity rules."""
    size = wanted.rows * wanted.columns
    fits = ops.and_(
        shapes.capacity_is_legal(wanted.capacity_bytes),
        wanted.valid_rows <= wanted.rows,
        wanted.valid_columns <= wanted.columns,
    )
    if family == "predicate":
        return ops.and_(fits, ops.between(1, size, PAYLOAD_WORDS), size <= 8 * wanted.capacity_bytes)
    if family == "cube":
        held = ops.and_(
            size <= PAYLOAD_WORDS, size * element_bits(wanted.data_type) <= 8 * wanted.capacity_bytes
        )
        return ops.and_(
            fits,
            held,
            shapes.cube_supports(wanted.data_type),
            wanted.valid_rows > 0,
            wanted.valid_columns > 0,
        )
    return fits


@SUITE.property("allocation", "STORAGE", domain=EVERY_FAMILY, defects=[CUBE_ELEMENTS])
def allocation(s: Scenario) -> Iterator[Claim]:
    """Allocation succeeds exactly for the descriptors that the capacity rules allow, and stores them."""
    (wanted, tied), run = requested(s), Run(choices=Choices())
    state = s.model.allocate(run, s.model.start(AT_REST, {}), 0, wanted, s.split == "cube")
    allowed, tile = _allowed(wanted, s.split), s.model.view(state).tiles.get(0)
    yield Claim("an allowed descriptor is allocated", ops.not_(run.failed), ops.and_(tied, allowed))
    yield Claim("any other is refused", run.failed, ops.and_(tied, ops.not_(allowed)))
    stored = [ops.eq(tile[name], value) for name, value in wanted.items()]
    yield Claim(
        "the tile has the descriptor that was asked for", stored, ops.and_(tied, ops.not_(run.failed))
    )
    if s.split == "linear":
        _, accepted, described = pre_states.any_linear_tile(
            s.model, s.model.start(AT_REST, {}), s.pick.integer
        )
        yield Claim("a tile has a power of two columns, and fills its capacity", described, accepted)


@SUITE.property("descriptor-check", "STORAGE", domain=EVERY_KIND, defects=[MASK_CAPACITY])
def descriptor_check(s: Scenario) -> Iterator[Claim]:
    """The descriptor check never trips, and passes exactly the allocated tiles that have an index."""
    (state, built), run = allocated(s), _run(s)
    usable, tile = s.model.usable(run, state, 0), s.model.view(state).tiles.get(0)
    yield Claim("the check trips nothing", ops.not_(run.failed), built)
    yield same("a tile passes exactly if its layout has an index", usable, _indexable(tile), given=built)


@SUITE.property("index-injective", "STORAGE", domain=EVERY_KIND, defects=[MASK_INDEX])
def index_injective(s: Scenario) -> Iterator[Claim]:
    """Every position has a storage index of its own, below the number of elements."""
    (state, built), run = allocated(s), _run(s)
    tile = s.model.view(state).tiles.get(0)
    (first, one), (second, other) = _position(s, tile), _position(s, tile, "other_")
    given = ops.and_(built, _indexable(tile), one, other)
    index, other_index = (s.model.index(run, state, 0, *at) for at in (first, second))
    yield Claim("the index is in range", [ops.not_(run.failed), index < tile.rows * tile.columns], given)
    apart = ops.and_(given, ops.not_(values.equal(first, second)))
    yield Claim("two positions have different indices", ops.not_(ops.eq(index, other_index)), apart)


@SUITE.property("lanes-apart", "STORAGE", domain=EVERY_KIND, defects=[MASK_INDEX])
def lanes_apart(s: Scenario) -> Iterator[Claim]:
    """Access never trips, an element reads back as written, and a write leaves its neighbours alone."""
    (state, built), run = allocated(s), _run(s)
    tile = s.model.view(state).tiles.get(0)
    (first, one), (second, other) = _position(s, tile), _position(s, tile, "other_")
    given, width = ops.and_(built, _indexable(tile), one, other), 1 if tile.predicate else 64
    value, other_value = (bits.zero_extend(s.pick.bits(name, width), 64) for name in ("value", "other_value"))
    state = s.model.write(run, state, 0, *first, value)
    apart = ops.not_(values.equal(first, second))
    untouched = ops.implies(apart, ops.not_(s.model.element(run, state, 0, *second)[1]))
    state = s.model.write(run, state, 0, *second, other_value)
    word, defined = s.model.element(run, state, 0, *first)
    yield Claim("writing and reading trip nothing", ops.not_(run.failed), given)
    yield Claim("a write defines its element and no other", [defined, untouched], given)
    expected, size = ops.ite(apart, value, other_value), element_bits(tile.data_type)
    yield same(
        "an element is what was last written to it",
        low_bits(word, size),
        low_bits(expected, size),
        given=given,
    )
    after = s.model.view(state).tiles.get(0)
    valid = [ops.and_(row < tile.valid_rows, column < tile.valid_columns) for row, column in (first, second)]
    count = ops.ite(valid[0], 1, 0) + ops.ite(ops.and_(valid[1], apart), 1, 0)
    complete = ops.eq(after.contents_defined, ops.eq(count, tile.valid_rows * tile.valid_columns))
    yield Claim(
        "the tile counts its defined valid elements",
        [ops.eq(after.defined_valid_elements, count), complete],
        given,
    )


RANK_OVERFLOW = Defect(
    "coherence-rank",
    f"The {EVENT_BUFFER}th captured store to one location fits the event buffer, but its rank does not.",
    lambda s: all_collide(any_accesses(s.pick.boolean, s.pick.integer, s.pick.bits)),
)


@SUITE.property("event-capture", "STORAGE", domain=Domain(), defects=[RANK_OVERFLOW])
def event_capture(s: Scenario) -> Iterator[Claim]:
    """Any events that fit the spec's buffer are captured, as they were reported."""
    accesses, run = any_accesses(s.pick.boolean, s.pick.integer, s.pick.bits), Run(choices=Choices())
    state = s.model.start(AT_REST.having(capture=True), {})
    for access in accesses:
        state = s.model.capture(run, state, access)
    captured = s.model.view(state).captured
    yield Claim("capture trips nothing", ops.not_(run.failed))
    held = [values.equal(access_at(captured, n), access) for n, access in enumerate(accesses)]
    yield Claim(
        "the buffer holds the events in order",
        [ops.eq(captured.count, EVENT_BUFFER), *held],
        ops.not_(run.failed),
    )
