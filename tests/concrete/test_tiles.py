"""Allocation and element access, where the recorded vectors do not go."""

import pytest

from concrete.pto.checks import SpecError
from concrete.pto.machine import State, allocate
from tests.concrete.build import cube, mask, tile


def fresh(wanted):
    return allocate(State(), 0, wanted)


@pytest.mark.parametrize(
    ("wanted", "at", "index"),
    [
        (tile("U8", (1, 1), 8, layout="ColumnMajor"), (2, 3), 3 * 16 + 2),
        (tile("U64", (1, 1), 8, 2048, "ZN"), (17, 2), 2 * 64 + 2 * 16 + 1),
        (tile("U64", (1, 1), 8, 2048, "NZ"), (17, 2), 1 * 64 + 1 * 4 + 2),
        (cube("U16", (1, 3), capacity=256), (5, 3), 64 + 5 * 2 + 1),
        (cube("U4X2", (1, 1), "CUBE_M16"), (1, 5), 16 + 9),
        (cube("U4X2", (1, 1), "CUBE_M16"), (1, 9), 16 + 5),
        (cube("U32", (5, 9), "CUBE_N8", capacity=512), (6, 9), 3 * 32 + 1 * 4 + 2),
    ],
)
def test_storage_index(wanted, at, index):
    assert fresh(wanted).index(*at) == index


@pytest.mark.parametrize(
    ("wanted", "function"),
    [
        (tile("U8", (1, 1), 3), "ConfigureTileForMask"),
        (tile("U8", (1, 1), 2, 100), "ConfigureTileForMask"),
        (tile("U8", (65, 1), 2), "ConfigureTileForMask"),
        (tile("U8", (1, 1), 1, 65536), "ConfigureTileForMask"),
        (mask((1, 1), 33, 32), "ConfigurePredicateTileForMask"),
        (mask((2, 1), 1, 1), "ConfigurePredicateTileForMask"),
        (cube("U64", (1, 1)), "ConfigureCubeTile"),
        (cube("U8", (33, 1)), "ConfigureCubeTile"),
        (cube("U8", (1, 5)), "ConfigureCubeTile"),
        (cube("U8", (1, 1025), capacity=65536), "ConfigureCubeTile"),
        (cube("U8", (1, 513), capacity=65536), "TileCubeStorageElements"),
    ],
)
def test_what_the_spec_cannot_allocate(wanted, function):
    with pytest.raises(SpecError) as error:
        fresh(wanted)
    assert error.value.function == function


def test_tiles_share_the_cores_capacity_and_a_register_does_not_count_twice():
    state, largest = State(), tile("U16", (1, 1), 2, 65536)
    for number in (0, 1, 2, 3, 3):
        allocate(state, number, largest)
    with pytest.raises(SpecError, match="262144"):
        allocate(state, 4, tile("U8", (1, 1), 2))


def test_reallocation_keeps_the_payload_and_forgets_that_it_was_defined():
    state = State()
    allocate(state, 0, tile("U8", (1, 1), 2)).write(0, 0, 0x1234)
    assert allocate(state, 0, tile("U4X2", (1, 2), 2)).element(0, 1) == (3, False)


@pytest.mark.parametrize(("capacity", "payload"), [(32768, {9: 0x1AB}), (65536, {1: 0xAB00})])
def test_bytes_are_packed_only_above_32768_elements(capacity, payload):
    built = fresh(tile("U8", (1, 16), 256, capacity))
    built.write(0, 9, 0x1AB)
    assert built.payload == payload


def test_only_first_writes_to_the_valid_region_count():
    built = fresh(tile("U8", (1, 2), 4))
    for at in [(0, 0), (0, 0), (0, 2), (1, 0)]:
        built.write(*at, 1)
    assert (built.defined_count, built.contents_defined) == (1, False)
    built.write(0, 1, 1)
    assert built.contents_defined


def test_predicate_bits_go_eight_to_a_word():
    built = fresh(mask((2, 5), 2, 5))
    built.write(1, 4, 1)
    assert (built.payload, built.defined, built.element(1, 4)) == ({1: 2}, {9}, (1, True))


@pytest.mark.parametrize(
    ("wanted", "at", "function"),
    [
        (mask((1, 1), 2, 2), (1, 0), "WriteTilePredicateBit"),
        (mask((256, 128), 256, 128, 32768), (128, 0), "TilePredicateLogicalIndex"),
        (tile("U8", (1, 1), 2, layout="ZN"), (0, 0), "TileLinearIndex"),
        (tile("U8", (1, 1), 2, layout="ImplementationDefined"), (0, 0), "TileLinearIndex"),
        (tile("U4X2", (1, 1), 2, layout="ImplementationDefined"), (0, 0), "TilePackedLinearIndex"),
        (cube("U8", (1, 1)), (0, 4), "TileCubePayloadIndex"),
    ],
)
def test_what_the_spec_cannot_write(wanted, at, function):
    with pytest.raises(SpecError) as error:
        fresh(wanted).write(*at, 1)
    assert error.value.function == function
