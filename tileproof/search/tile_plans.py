"""From a few traits of a tile to one that the spec can build. Its allocators are asked what fits."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from concrete.errors import InputError
from concrete.pto.case import TileCase
from concrete.pto.vocabulary import DataType, Layout
from symbolic.asl import types
from symbolic.asl.errors import AslError
from symbolic.asl.executor import Hook
from symbolic.asl.machine import Globals
from symbolic.asl.paths import Data
from symbolic.pto import profile
from symbolic.terms.dag import Value
from tileproof.cases.runner import Call, SpecRunner
from tileproof.search.contents import filled

Plan = dict[str, Any]
"""Traits by the name of the tile's field, and `contents`. `rows` and `columns` are lower bounds."""

_LEAST_BYTES, _DOUBLINGS, _FRACTAL_COLUMNS = 128, 5, 64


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

    def build(self, plan: Plan) -> Built | None:
        return self._built(tuple(sorted(plan.items())))

    def _build(self, traits: tuple[tuple[str, Any], ...]) -> Built | None:
        plan = dict(traits)
        empty = self._descriptor(tuple(trait for trait in traits if trait[0] != "contents"))
        if empty is None or plan["contents"][0] == "unwritten":
            return empty
        (way, seed), width = plan["contents"], 1 if plan["predicate"] else self.width(plan["data_type"])
        tile = filled(empty.tile, width, way, seed)
        return self._after(tile, empty.state, self._runner.write_steps(0, tile))

    def _allocated(self, tile: TileCase) -> Built | None:
        return self._after(tile, self._runner.reset, self._runner.tile_steps(0, tile))

    def _after(self, tile: TileCase, state: Globals, steps: Iterable[Call | Data]) -> Built | None:
        try:
            return Built(tile, self._runner.after(state, steps, self._shortcuts))
        except AslError:
            raise
        except InputError:
            return None

    def _tile(self, labels: Plan, **shape: Any) -> TileCase:
        """Labels of our vocabulary go in the keys that case files have always had."""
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

    def _fit(self, traits: tuple[tuple[str, Any], ...]) -> Built | None:
        """The least capacity with which the spec allocates such a tile, and can write its last element."""
        plan = dict(traits)
        valid = plan["valid_rows"], plan["valid_columns"]
        rows, columns = max(plan["rows"], valid[0], 1), _power_of_two(max(plan["columns"], valid[1]))
        last: dict[tuple[int, int], int | None] = {(valid[0] - 1, valid[1] - 1): 0} if all(valid) else {}
        if plan["predicate"]:
            least = _power_of_two(max(_LEAST_BYTES, rows * columns // 8))
            shapes = [TileCase(least, valid, predicate=True, rows=rows, columns=columns)]
        else:
            cube = self._is_cube(plan["layout"])
            labels = {
                name: plan[name] for name in self.choices if not cube or name in ("data_type", "layout")
            }
            width = self.width(plan["data_type"])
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
