"""Guesses at a tile op's condition from its operands' extents. They hold of all its elements at once."""

from collections.abc import Iterator, Sequence
from itertools import product

from concrete.pto import profile
from tileproof.search.tile_moves import COLUMNS, ROWS
from tileproof.search.tiles import EXTENTS
from tileproof.search.tracing import TracedRunner
from tileproof.search.trials import Trial
from tileproof.signoff.conditions.scope import Scope


def of_descriptors(side: TracedRunner, scope: Scope, trials: Sequence[Trial]) -> Iterator[str]:
    """That an operand is as long as in the least of the trials that differ."""
    operands = side.operations.tile_operands(scope.operation) if scope.is_tile_op else []
    # A source comes first, as a reader expects it to decide.
    for operand, axis in product(sorted(operands, key=lambda name: "source" not in name), (ROWS, COLUMNS)):
        tiles = (each.case.tiles.get(each.case.args[operand]) for each in trials if each.changes)
        least = min((tile.valid[axis] if tile else 0 for tile in tiles), default=0)
        for extent in (1 << least.bit_length() - 1, least) if least > 1 else ():  # shrinking may stop short
            yield f"{profile.TILES}[[{operand}]].{EXTENTS[axis]} >= {extent}"
