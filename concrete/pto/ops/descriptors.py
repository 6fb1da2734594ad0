"""The conditions on one tile that several legality predicates share."""

from concrete.pto.datatypes import encoding_valid
from concrete.pto.shapes import element_capacity
from concrete.pto.tile import Tile


def descriptor_legal(tile: Tile) -> bool:
    """TileDescriptorLegal, less what allocation has already asserted.

    The bound on elements counts a byte for each predicate bit, so it refuses masks that allocation accepts.
    """
    return (
        tile.allocated
        and tile.rows * tile.columns <= element_capacity(tile.capacity, tile.dtype)
        and (tile.predicate or tile.generic_indexing)
    )


def source_defined(tile: Tile) -> bool:
    """TileSourceContentsDefined."""
    return descriptor_legal(tile) and tile.contents_defined


def predicate_values_legal(tile: Tile) -> bool:
    """TilePredicateValuesLegal."""
    return source_defined(tile) and tile.predicate


def encodings_valid(tile: Tile) -> bool:
    """TileSourceEncodingsValid."""
    return (
        source_defined(tile)
        and tile.generic_indexing
        and all(encoding_valid(tile.dtype, tile.get_at(row, column)) for row, column in tile.valid_region())
    )
