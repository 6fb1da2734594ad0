"""What a search learns from the spec, and from the lines that it is after, before it tries a case."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from symbolic.asl import types
from symbolic.asl.index import ROUTINES
from symbolic.asl.operation import header
from symbolic.asl.typed_values import Datum
from symbolic.running.run import Run, SpecError
from tileproof.cases.runner import SpecRunner
from tileproof.search.edits import Edits
from tileproof.search.tiles import TileMaker

_LEAST_LARGE, _MOST_LARGE = 9, 4097
_USUAL_LARGE = (65, 257)  # past the widths of counters and the lengths of groups that specs tend to have
MOST_SMALL_FIELD = 12  # bits


class Hints:
    """Numbers that are worth trying, and what the spec says of its types. One serves a whole search."""

    def __init__(
        self,
        side: SpecRunner,
        tiles: TileMaker,
        edits: Sequence[Edits] = (),
        seeds: Iterable[int] = (),
        operands: Sequence[list[int]] = (),
    ) -> None:
        """`seeds` are numbers worth trying. On each list of `operands` an edited function differs."""
        self._side, self._tiles, self.operands = side, tiles, [each for each in operands if each]
        self.words = {token for each in edits for token in each.near_tokens}
        changed = [n for each in edits for n in each.numbers(each.changed_tokens)]
        near = [n for each in edits for n in each.numbers(each.near_tokens)]
        self.seeds = list(dict.fromkeys(seeds))
        self.constants = [list(dict.fromkeys(found)) for found in (changed, near) if found]
        # A number in an edit may be a count, or the number of a bit of one.
        counts = sorted(set(changed), reverse=True)
        sizes = [
            *(n + 1 for n in counts),
            *((1 << n + step) + 1 for n in counts if n < 12 for step in (0, 1)),
        ]
        later = [*counts, *self.seeds, *(n + 1 for n in near)]
        likeliest = [n for n in sizes if _LEAST_LARGE <= n <= _MOST_LARGE][:2]
        ordered = dict.fromkeys([*likeliest, *_USUAL_LARGE, *sizes, *later])
        self.sizes = [n for n in ordered if _LEAST_LARGE <= n <= _MOST_LARGE]

    @cached_property
    def type_codes(self) -> list[dict[str, Datum]]:
        """Each way in which the spec turns a data type into bits. State outside a tile names types so."""
        side, tables = self._side, []
        spec, labels = side.operations.original, self._tiles.choices.get("data_type", ())
        enumeration = spec.labels[labels[0]].name if labels else None
        for name, (first, *others) in spec.declarations.items():
            if first.kind not in ROUTINES or others or enumeration not in first.words:
                continue
            if list(header(first).arguments.values()) == [enumeration] and not header(first).widths:
                result = side.executor.signatures(name)[0].result
                if isinstance(result, types.BitVector) and (result.width or 64) <= MOST_SMALL_FIELD:
                    tables.append(self._table(name, labels))
        return tables

    def _table(self, function: str, labels: Sequence[str]) -> dict[str, Datum]:
        table, executor = {}, self._side.executor
        for label in labels:
            with suppress(SpecError):
                table[label] = hex(executor.call(Run(), {}, function, [executor.label(label)])[0].value)
        return table
