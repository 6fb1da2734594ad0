"""Guesses at a tile op's condition from its operands' descriptors. They hold of all its elements at once."""

from collections.abc import Iterator, Sequence
from itertools import product

from concrete.pto import profile
from tileproof.search.tracing import TracedRunner
from tileproof.search.trials import Trial
from tileproof.signoff.conditions.scope import Scope


def of_descriptors(side: TracedRunner, scope: Scope, trials: Sequence[Trial]) -> Iterator[str]:
    """The least extents of the trials that differ, and the labels that they have or that only others do."""
    operands = side.operations.tile_operands(scope.operation) if scope.is_tile_op else []
    fields = ("valid_rows", "valid_columns", "data_type", "layout")
    # A source comes first, as a reader expects it to decide.
    for operand, field in product(sorted(operands, key=lambda name: "source" not in name), fields):
        if not side.globals.has(f"{profile.TILES}[0].{field}"):
            continue
        place, differing, alike = f"{profile.TILES}[[{operand}]].{field}", set[object](), set[object]()
        for each in (each for each in trials if each.changes or each.completes):
            path = f"{profile.TILES}[{each.case.args[operand]}].{field}"
            (differing if each.changes else alike).add(side.globals.read(each.old.transition.before, path))
        if numbers := [each for each in differing if isinstance(each, int)]:
            least = min(numbers)  # which shrinking may not have found, so a rounder one is tried too
            yield from (f"{place} >= {n}" for n in (least, 1 << max(least.bit_length() - 1, 0), 2))
        elif differing and (others := alike - differing):
            yield f"{place} IN {{{', '.join(sorted(map(str, differing)))}}}"
            yield f"!({place} IN {{{', '.join(sorted(map(str, others)))}}})"
