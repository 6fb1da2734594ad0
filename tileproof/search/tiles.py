"""The one way to size a tile for a spec: from a few traits to the least tile that its allocators accept."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial
from typing import Any, NamedTuple

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.case import Case, TileCase
from concrete.pto.vocabulary import DataType, Layout
from symbolic.asl import types
from symbolic.asl.errors import AslError
from symbolic.asl.machine import Globals
from symbolic.asl.paths import Data
from symbolic.asl.routines import Hook
from symbolic.terms.dag import Unsupported, Value
from tileproof.cases.runner import SetupCall, SpecRunner
from tileproof.search.contents import filled, filled_like

Traits = dict[str, Any]
"""Traits by the name of the tile's field, and `contents`. `rows` and `columns` are lower bounds."""

_LEAST_BYTES, _DOUBLINGS, _FRACTAL_COLUMNS = 128, 5, 64
MOST_ELEMENTS = 8192
EXTENTS = ("valid_rows", "valid_columns", "rows", "columns")
_UNWRITTEN = {"contents": ("unwritten", 0)}


class Built(NamedTuple):
    tile: TileCase
    state: Globals
    """The state after reset, with this tile as number 0."""

    @property
    def record(self) -> Value:
        return self.state[profile.TILES].get(0)


def _power_of_two(least: int) -> int:
    return 1 << (max(least, 1) - 1).bit_length()


class TileMaker:
    def __init__(self, runner: SpecRunner) -> None:
        self._runner = runner
        # Adding up the other tiles is most of an allocation's work, and here there are none.
        names = runner.operations.original.declarations
        self._shortcuts: dict[str, Hook] = {
            name: lambda *_: 0 for name in names if profile.CAPACITY_IN_USE in name
        }
        self._descriptor = lru_cache(4096)(self._fit)
        self._built = lru_cache(512)(self._build)
        self.width, self._is_cube = cache(self._measure), cache(self._probe_cube)

    @cached_property
    def choices(self) -> dict[str, tuple[str, ...]]:
        """The labels of each enumeration that the allocator takes."""
        return {
            name: of.labels
            for signature in self._runner.executor.signatures(profile.ALLOCATOR)
            for name, of in zip(signature.parameter_names, signature.parameter_types, strict=True)
            if isinstance(of, types.Enumeration)
        }

    def build(self, traits: Traits) -> Built | None:
        return self._built(tuple(sorted(traits.items())))

    def label(self, tile: TileCase, trait: str = "data_type") -> str:
        """One of the allocator's labels, in the spec's spelling."""
        labels, short = (
            self.choices[trait],
            {"data_type": tile.dtype.name, "layout": tile.layout.name}.get(trait),
        )
        spelt = next((each for each in labels if each.partition("_")[2] == short), labels[0])
        return str(tile.allocation.get(trait, spelt))

    def bits(self, tile: TileCase) -> int:
        """The width of its elements."""
        return 1 if tile.predicate else self.width(self.label(tile))

    def remade(self, case: Case, changes: Mapping[int, Traits], alike: bool = True) -> Case | None:
        """With the least tiles that are like the case's but for some traits, and that repeat their elements.

        Many guards ask that tiles of one valid shape be stored in one shape. With `alike` they are, whatever
        their types.
        """
        wanted = dict[int, Traits]()
        for number, tile in case.tiles.items():
            given = changes.get(number, {})
            columns = 1 if "valid_columns" in given else tile.columns or 1
            wanted[number] = {name: self.label(tile, name) for name in self.choices}
            wanted[number] |= dict(zip(EXTENTS, (*tile.valid, 1, columns), strict=True))
            wanted[number] |= {"predicate": tile.predicate, **_UNWRITTEN, **given}
        narrowest = min(
            (self.width(t["data_type"]) for t in wanted.values() if not t["predicate"]), default=8
        )
        made, rows = {}, 0
        for number, traits in sorted(wanted.items(), key=lambda each: each[1]["predicate"]):
            if alike:  # a predicate gets just the rows that it asks for, and any other all that fit
                stored = _power_of_two(max(traits["columns"], traits["valid_columns"]))
                traits["rows"] = (traits["predicate"] and rows) or max(
                    1, 8 * _LEAST_BYTES // narrowest // stored
                )
            if traits["valid_rows"] * traits["valid_columns"] > MOST_ELEMENTS or not (
                built := self.build(traits)
            ):
                return None
            made[number] = (
                filled_like(built.tile, old) if (old := case.tiles[number]).writes() else built.tile
            )
            rows = rows or built.record["rows"]
        return case.with_tiles(made)

    def rebuilt(self, state: Mapping[str, Value], number: int) -> TileCase | None:
        """The allocation and the writes that give a tile of this state again, if any do."""
        tile, variables = state[profile.TILES].get(number), self._runner.globals
        traits = {name: tile[name] for name in EXTENTS} | _UNWRITTEN
        for name, labels in self.choices.items():
            path = f"{profile.TILES}[{number}].{name}"
            traits[name] = variables.read(state, path) if variables.has(path) else labels[0]
        traits["predicate"] = self._runner.is_predicate(state, number)
        if tile["valid_rows"] * tile["valid_columns"] > MOST_ELEMENTS or not (built := self.build(traits)):
            return None
        exact = {"rows": tile["rows"], "columns": tile["columns"]} if traits["predicate"] else {}
        empty = replace(built.tile, capacity=tile["capacity_bytes"], **exact)
        written = empty.holding(partial(self._runner.element, state, number))
        return written if written.writes() else empty

    def _build(self, given: tuple[tuple[str, Any], ...]) -> Built | None:
        traits = dict(given)
        empty = self._descriptor(tuple(trait for trait in given if trait[0] != "contents"))
        if empty is None or traits["contents"][0] == "unwritten":
            return empty
        (way, seed), width = traits["contents"], 1 if traits["predicate"] else self.width(traits["data_type"])
        tile = filled(empty.tile, width, way, seed)
        return self._after(tile, empty.state, self._runner.write_steps(0, tile))

    def _allocated(self, tile: TileCase) -> Built | None:
        return self._after(tile, self._runner.reset, self._runner.tile_steps(0, tile))

    def _after(self, tile: TileCase, state: Globals, steps: Iterable[SetupCall | Data]) -> Built | None:
        if not self._runner.globals.type_of(profile.TILES):
            raise Unsupported(f"the spec has no `{profile.TILES}`")
        try:
            return Built(tile, self._runner.after(state, steps, self._shortcuts))
        except AslError:
            raise
        except InputError:
            return None

    def _tile(self, labels: Traits, **shape: Any) -> TileCase:
        """A label that the models know too goes in `dtype` or `layout`, and any other in `allocation`."""
        others, known = dict(labels), dict[str, Any]()
        for name, key, kind in (("data_type", "dtype", DataType), ("layout", "layout", Layout)):
            if (short := others.get(name, "").partition("_")[2]) in kind.__members__:
                known[key] = kind[short]
                del others[name]
        return TileCase(**shape, **known, allocation=others)

    def _measure(self, data_type: str) -> int:
        """The width of an element, from how many of them fill a tile."""
        labels = {"data_type": data_type, "layout": self.choices["layout"][0]}
        built = self._allocated(self._tile(labels, capacity=_LEAST_BYTES, valid=(1, 1), columns=1))
        return min(64, 8 * _LEAST_BYTES // built.record["rows"]) if built else 64

    def _probe_cube(self, layout: str) -> bool:
        probes = ({"layout": layout, "data_type": each} for each in self.choices["data_type"])
        return any(
            self._allocated(self._tile(each, capacity=4 * _LEAST_BYTES, valid=(1, 1))) for each in probes
        )

    def _fit(self, given: tuple[tuple[str, Any], ...]) -> Built | None:
        """The least capacity with which the spec allocates such a tile, and can write its last element."""
        traits = dict(given)
        valid = traits["valid_rows"], traits["valid_columns"]
        rows, columns = max(traits["rows"], valid[0], 1), _power_of_two(max(traits["columns"], valid[1]))
        last: dict[tuple[int, int], int | None] = {(valid[0] - 1, valid[1] - 1): 0} if all(valid) else {}
        if traits["predicate"]:
            least = _power_of_two(max(_LEAST_BYTES, rows * columns // 8))
            shapes = [TileCase(least, valid, predicate=True, rows=rows, columns=columns)]
        else:
            cube = self._is_cube(traits["layout"])
            labels = {
                name: traits[name] for name in self.choices if not cube or name in ("data_type", "layout")
            }
            width = self.width(traits["data_type"])
            # A layout in fractals needs more columns than a small tile has.
            shapes = [
                self._tile(labels, capacity=least, valid=valid, columns=None if cube else stored)
                for stored in dict.fromkeys(
                    [columns, max(columns, 1 if cube else _FRACTAL_COLUMNS * 4 // width)]
                )
                for least in [_power_of_two(max(_LEAST_BYTES, rows * stored * width // 8))]
            ]
        for shape in shapes:
            for doubling in range(_DOUBLINGS):
                built = self._allocated(tile := replace(shape, capacity=shape.capacity << doubling))
                if built and self._after(
                    tile, built.state, self._runner.write_steps(0, replace(tile, elements=last))
                ):
                    return built
        return None
