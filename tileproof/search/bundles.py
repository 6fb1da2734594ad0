"""Carries a tile op's witness into a pending bundle, so that each command which commits one shows it too.

A test's bundle is the template. The paths below are guesses at where a spec keeps a bundle's parts: one that
it lacks is left out, and a wrong one only wastes a case.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from concrete.pto import profile
from concrete.pto.case import Case
from symbolic.asl.paths import Data
from symbolic.pto.spec.operations import MODEL, PtoOperation
from symbolic.pto.spec.records import TileRecord
from tileproof.cases.runner import SpecRunner
from tileproof.search.hints import Hints
from tileproof.search.snapshots import TileCall
from tileproof.search.tile_moves import main_tile
from tileproof.search.trials import TracedPair

_LEAST_BYTES = 128  # of a destination, which each step of its size code doubles


def relatives(pair: TracedPair, op: str) -> list[list[str]]:
    """The ops whose bundles may serve: itself, those with its handler, and those with its operands."""

    def traits(operation: PtoOperation) -> tuple[object, object]:
        record = operation.record
        if not isinstance(record, TileRecord):
            return operation.name, operation.name
        return record.semantic_handler, (record.family, [each.variable for each in operation.parameters])

    own = traits(pair.old.operations.by_name[op][0])
    others = [(each.name, traits(each)) for each in pair.old.operations if each.name != op]
    return [[op], *([name for name, theirs in others if theirs[n] == own[n]] for n in (0, 1))]


def carried(pair: TracedPair, hints: Hints, witness: Case, bundle: Case, call: TileCall) -> Iterator[Case]:
    """`bundle`, which makes `call`, changed in a few ways to run the witness's op on the witness's tiles."""
    args = by_field(pair.old, witness)
    given = {field: witness.tiles[n] for field, n in args.items() if _is_tile(field, n, witness)}
    operands = {
        call.args[field]: tile for field, tile in given.items() if call.args.get(field) in bundle.tiles
    }
    if not given:
        return
    main, record = main_tile(witness), pair.old.operations.by_name[witness.op][0].record
    chosen: Data = {}
    if call.op != witness.op and isinstance(record, TileRecord):
        chosen = {
            f"{profile.BUNDLE_OPERATION}.selector": hex(record.function),
            f"{profile.BUNDLE_OPERATION}.mode": hex(record.mode),
        }
    for table in hints.type_codes[:1]:
        chosen[f"{profile.BUNDLE_OPERATION}.data_type"] = table.get(pair.old.tiles.label(main))
    destination = given.get("destination0", main)
    size = (destination.capacity // _LEAST_BYTES).bit_length()
    sized = [path for path in bundle.globals if path.endswith(".destination_size")]
    for shape in dict.fromkeys((*each.valid[::-1], each.columns) for each in (main, destination)):
        dimensions: Data = {}
        for number, extent in enumerate(shape):
            if extent is not None:
                dimensions[f"{profile.DIMENSIONS}[{number}]"] = hex(extent)
                dimensions[f"{profile.HAS_DIMENSION}[{number}]"] = True
        for sizes in (dict.fromkeys(sized, size), dict.fromkeys(sized, size + 1)):
            data = {path: d for path, d in (chosen | dimensions | sizes).items() if pair.fits(path, d)}
            yield replace(bundle, tiles=bundle.tiles | operands, globals=bundle.globals | data)


def _is_tile(field: str, number: object, case: Case) -> bool:
    return field.startswith(("source", "destination")) and number in case.tiles


def by_field(runner: SpecRunner, case: Case) -> dict[str, Any]:
    """A tile op's arguments by its record's fields, whichever way the case names them."""
    fields = {each.name: each.variable for each in runner.operations.by_name[case.op][0].parameters}
    return {
        fields.get(name, name) if case.form == MODEL else name: datum for name, datum in case.args.items()
    }
