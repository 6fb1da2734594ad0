"""The gathers, the scatters and TPREFETCH in the hand-written model: probe every lane, then access.

Like the spec, these read and write whole payload words at the linear index, packed or not.
"""

from symbolic.pto.interface import PAYLOAD_WORDS, PES, UNALLOCATED, Record
from symbolic.pto.model import memory, shapes, tiles
from symbolic.pto.model.datatypes import (
    element_bits,
    element_bytes,
    is_four_bit,
    is_integer,
    is_signed,
    low_bits,
    pad_word,
)
from symbolic.running.run import Run, Site, Span, Step
from symbolic.terms import bits, ops, values
from symbolic.terms.dag import Bool, Int, Value, Word

_NO_WORDS = UNALLOCATED.payload


def _alike(a: Record, b: Record, *fields: str) -> Bool:
    return ops.and_(*(ops.eq(a[field], b[field]) for field in ("valid_rows", "valid_columns", *fields)))


def _transfer_legal(state: Record, a: Record, data: Record) -> Bool:
    indices = state.tiles.get(a.indices)
    typed = ops.and_(
        is_integer(indices.data_type), ops.not_(is_four_bit(data.data_type)), _alike(data, indices)
    )
    if "mask" not in a:
        return typed
    mask = state.tiles.get(a.mask)
    masked = ops.and_(tiles.source_defined(mask), mask.predicate, _alike(data, mask, "layout"))
    return ops.and_(typed, masked, tiles.source_defined(indices), ops.eq(data.layout, indices.layout))


def gather_legal(run: Run, state: Record, a: Record) -> Bool:
    destination, indices = state.tiles.get(a.destination), state.tiles.get(a.indices)
    described = ops.and_(tiles.descriptor_legal(destination), tiles.descriptor_legal(indices))
    return ops.and_(described, _transfer_legal(state, a, destination))


def scatter_legal(run: Run, state: Record, a: Record) -> Bool:
    source, indices = state.tiles.get(a.source), state.tiles.get(a.indices)
    defined = ops.and_(tiles.source_defined(source), tiles.source_defined(indices))
    return ops.and_(defined, ops.eq(source.layout, indices.layout), _transfer_legal(state, a, source))


def probe_lanes(run: Run, state: Record, a: Record, function: str, data: Record) -> Step:
    """Probe the active lanes by rows. The state lists them, and has each one's address at its element."""
    indices = state.tiles.get(a.indices)
    run.check(indices.contents_defined, Site(function))

    def probe(row: Int, column: Int, lanes: Record) -> Step:
        element = tiles.linear_index(run, data, row, column)
        index = tiles.word_at(indices, tiles.linear_index(run, indices, row, column))
        address = a.base_address + low_bits(
            index, element_bits(indices.data_type), is_signed(indices.data_type)
        )
        active: Bool = True
        if "mask" in a:
            active, defined = tiles.mask_bit(run, state.tiles.get(a.mask), row, column)
            run.check(defined, Site("ReadTilePredicateBit"))
        noted = lanes.having(
            addresses=values.put(lanes.addresses, element, address),
            active=bits.insert(lanes.active, element, bits.ones(1)),
        )
        if "source" in a:
            position = ops.narrow(lanes.count, 0, PAYLOAD_WORDS - 1)
            noted = noted.having(
                order=values.put(lanes.order, position, bits.of_int(element, 64)), count=lanes.count + 1
            )
        step = memory.probe(state, address, element_bytes(data.data_type), values.merge(active, noted, lanes))
        step.stopped = ops.and_(active, step.stopped)
        if "source" in a:
            with run.when(ops.and_(active, ops.not_(step.stopped))):
                run.check(lanes.count < PAYLOAD_WORDS, Site(function))
        return step

    lanes = Record(addresses=_NO_WORDS, active=bits.zeros(PAYLOAD_WORDS), order=_NO_WORDS, count=0)
    return tiles.each(run, function, data.valid_rows, data.valid_columns, lanes, probe)


def gather(run: Run, state: Record, a: Record) -> Value:
    function = "MGATHER_MASK" if "mask" in a else "MGATHER"
    probed = probe_lanes(run, state, a, function, state.tiles.get(a.destination))
    return run.branch(
        probed.stopped, lambda: probed.result, lambda: load_lanes(run, state, a, function, probed.state)
    )


def load_lanes(run: Run, state: Record, a: Record, function: str, lanes: Record) -> Record:
    tile = state.tiles.get(a.destination)
    padding, size = pad_word(a.pad_value, tile.data_type), element_bytes(tile.data_type)

    def pad(row: Int, column: Int, payload: Value) -> Value:
        return values.put(payload, tiles.linear_index(run, tile, row, column), padding)

    def load(row: Int, column: Int, so_far: tuple[Value, Record]) -> Value:
        element = tiles.linear_index(run, tile, row, column)

        def loaded() -> tuple[Value, Record]:
            raw, after = memory.load(run, so_far[1], state.agent, values.get(lanes.addresses, element), size)
            return values.put(so_far[0], element, low_bits(raw, 8 * size, is_signed(tile.data_type))), after

        return run.branch("mask" not in a or bits.bit(lanes.active, element), loaded, lambda: so_far)

    payload = tiles.fold(run, function, tile.rows, tile.columns, tile.payload, pad)
    payload, state = tiles.fold(run, function, tile.valid_rows, tile.valid_columns, (payload, state), load)
    result = tiles.define(run, tile.having(payload=payload), tile.rows, tile.columns)
    return tiles.assign(run, state, a.destination, result)


def scatter(run: Run, state: Record, a: Record) -> Value:
    source = state.tiles.get(a.source)
    probed = probe_lanes(run, state, a, "MSCATTER_MASK" if "mask" in a else "MSCATTER", source)
    return run.branch(probed.stopped, lambda: probed.result, lambda: commit(run, state, source, probed.state))


def select_position(run: Run, position: Int, last: Int) -> Int:
    """The first position from here on that ARBITRARY says yes to, or else this one."""

    def consider(candidate: Int, _: None) -> Step:
        return Step(None, run.choose(False), candidate)

    picked = run.loop(Site("CommitScatterLanes"), Span(position, last), None, consider)
    return position if picked.stopped is False else ops.ite(picked.stopped, picked.result, position)


def swap(order: Value, position: Int, selected: Int) -> Value:
    order, taken = values.put(order, selected, values.get(order, position)), values.get(order, selected)
    return values.put(order, position, taken)


def commit(run: Run, state: Record, source: Record, lanes: Record) -> Value:
    size, last = element_bytes(source.data_type), ops.narrow(lanes.count, 0, PAYLOAD_WORDS) - 1

    def commit_one(position: Int, so_far: tuple[Value, Record]) -> Step:
        order = swap(so_far[0], position, select_position(run, position, last))
        element = ops.narrow(bits.uint(values.get(order, position)), 0, PAYLOAD_WORDS - 1)
        value = low_bits(tiles.word_at(source, element), 8 * size)
        return Step((order, memory.store(run, so_far[1], values.get(lanes.addresses, element), size, value)))

    return run.loop(Site("CommitScatterLanes"), Span(0, last), (lanes.order, state), commit_one).state[1]


def tprefetch_legal(run: Run, state: Record, a: Record) -> Bool:
    return ops.and_(
        a.valid_columns <= a.columns,
        shapes.is_power_of_two(a.columns),
        a.valid_rows * a.valid_columns <= PAYLOAD_WORDS,
        element_bits(a.data_type) < 64,
    )


def prefetch_address(a: Record, pe: int, row: Int, column: Int) -> Word:
    index = memory.multiply(bits.of_int(row, 64), a.row_stride_elements[pe]) + bits.of_int(column, 64)
    scaled = memory.multiply(index, bits.of_int(element_bytes(a.data_type), 64))
    return a.base_addresses[pe] + ops.ite(is_four_bit(a.data_type), bits.shift_right(index, 1), scaled)


def tprefetch(run: Run, state: Record, a: Record) -> Value:
    """The spec keeps each probed address for the loads; here it is computed again."""
    site, size, extents = Site("TPREFETCHCore"), element_bytes(a.data_type), (a.valid_rows, a.valid_columns)

    def probe_pe(pe: Value, _: None) -> Step:
        def probe(row: Int, column: Int, _: None) -> Step:
            return memory.probe(state, prefetch_address(a, pe, row, column), size, None)

        return tiles.each(run, site.function, *extents, None, probe)

    def load_pe(pe: Value, loaded: Record) -> Step:
        def load(row: Int, column: Int, so_far: Record) -> Record:
            return memory.load(run, so_far, pe, prefetch_address(a, pe, row, column), size)[1]

        return Step(tiles.fold(run, site.function, *extents, loaded, load))

    probed = run.loop(site, Span(0, PES - 1), None, probe_pe)
    return run.branch(
        probed.stopped, lambda: probed.result, lambda: run.loop(site, Span(0, PES - 1), state, load_pe).state
    )
