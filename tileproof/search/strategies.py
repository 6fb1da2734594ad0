"""Hypothesis strategies for cases, on which its own shrinking gives small ones.

Hypothesis makes each decision of the project's random cases, and draws the numbers in them. Only a long
search for legal operands goes on from a seed, and the values that it leaves are then drawn again.
"""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain, cycle
from random import Random
from typing import Any, TypeVar

from hypothesis import assume
from hypothesis import strategies as st

from concrete.errors import InputError, resolve
from concrete.pto import profile
from concrete.pto.case import Case
from concrete.pto.casefile import to_json
from concrete.pto.vocabulary import OPS, DataType, Layout
from symbolic.asl.spec import Spec
from symbolic.pto.interface import Model
from symbolic.pto.model.builtin import Builtin
from symbolic.pto.spec.binding import Binding
from symbolic.terms.dag import Unsupported
from tileproof.cases import execution
from tileproof.cases.runner import SpecRunner
from tileproof.search.contents import Steered, filled
from tileproof.search.guards import RandomCases
from tileproof.search.sketches import sketched

T = TypeVar("T")

_WORD = st.binary(min_size=8, max_size=8).map(int.from_bytes)
# Hypothesis's integers are mostly small, and alone would leave the high bits of an element untested.
_WORDS = st.lists(st.integers(0, 2**64 - 1) | _WORD, max_size=48)
_WAYS = ("any", "aligned", "small", "nonzero")  # to fill a tile, of which a guard may accept only some
_STEPS = st.binary(min_size=64, max_size=64)  # the first decisions of a search
_COUNT = st.binary(min_size=6, max_size=6).map(sum)  # mostly in the hundreds, and it shrinks one by one


def cases_of(*ops: str, spec: str | os.PathLike[str] | None = None) -> st.SearchStrategy[dict[str, Any]]:
    """Cases of these ops, with any outcome, as `tileproof.run` takes them.

    With no `spec`, the ops are among the twelve that have models, and by default all of those.
    """
    if spec is not None and (not isinstance(spec, str | os.PathLike) or spec == ""):
        raise InputError(f"spec: expected the path of a checkout or of an .asl file, got {spec!r}")
    loaded = None if spec is None else Spec.load(spec)
    search = RandomCases(SpecRunner(loaded)) if loaded else None
    model = Binding(loaded) if loaded else Builtin()
    known = list(
        dict.fromkeys([*filter(model.has, OPS), *(search.runner.operations.callable if search else ())])
    )
    if not ops and search:
        raise InputError('name the ops of the spec, as in cases_of("TADD", spec=...)')
    chosen = [resolve(str(op), known, "op" if search else "op without a spec") for op in ops] or known
    if not search:
        return st.one_of(*map(modelled, chosen)).map(to_json)

    def fits(case: Case) -> bool:
        try:
            return execution.load(model, case) is not None
        except InputError:
            return False

    each = (modelled(op, model).filter(fits) if op in OPS else searched(op, search) for op in chosen)
    return st.one_of(*each).map(to_json)


class _Words(Random):
    """Answers from a few words, over and over, so that a tile of any size costs few draws."""

    def __init__(self, words: Iterable[int]) -> None:
        super().__init__(0)
        self._words = iter(words)

    def getrandbits(self, k: int, /) -> int:
        return sum(next(self._words, 0) << at for at in range(0, k, 64)) % (1 << k)

    def _randbelow(self, count: int) -> int:
        return next(self._words, 0) % count

    def random(self) -> float:
        """The simplest answer takes the likelier side of `random() < chance`."""
        return (self._randbelow(50) + 25) % 50 / 50

    def sample(self, population: Any, k: int, **_: Any) -> list[Any]:
        left = list(population)  # Random's own draws again after a repeat, which the simplest draws never end
        return [left.pop(self._randbelow(len(left))) for _ in range(k)]


class _Drawn(_Words, Steered):
    """Hypothesis makes each decision, and never chooses a data type or a layout that is named in `absent`."""

    def __init__(self, draw: st.DrawFn, absent: Collection[str] = ()) -> None:
        super().__init__(cycle(draw(_WORDS)))
        self._draw, self._absent = draw, absent

    def contents(self) -> Random:
        return _Words(cycle(self._draw(_WORDS)))

    def _randbelow(self, count: int) -> int:
        return self._draw(st.integers(0, count - 1))

    def choice(self, seq: Any) -> Any:
        kinds = (DataType, Layout)
        return super().choice([x for x in seq if type(x) not in kinds or x.name not in self._absent] or seq)


@st.composite
def drawn(draw: st.DrawFn, make: Callable[..., T], *args: Any) -> T:
    """What `make(rng, *args)` gives, where Hypothesis makes the decisions."""
    return make(_Drawn(draw), *args)


@st.composite
def modelled(draw: st.DrawFn, op: str, model: Model | None = None) -> Case:
    """A case of an op with models. With a `model`, one of only the kinds of tile that it has."""
    kinds = (*model.data_types, *model.layouts) if model else (*DataType, *Layout)
    absent = {*DataType.__members__, *Layout.__members__} - {kind.name for kind in kinds}
    case = _thinned(draw, sketched(_Drawn(draw, absent), op))
    for tile in case.tiles.values() if model else ():
        assume(
            model and model.masks
            if tile.predicate
            else absent.isdisjoint([tile.dtype.name, tile.layout.name])
        )
    return case


@st.composite
def searched(draw: st.DrawFn, op: str, search: RandomCases) -> Case:
    """A case of any op of a spec."""
    case, outcome = _found(op, search, draw(_STEPS), draw(st.integers(0, 255)))
    words, limits = [draw(_WORDS) for _ in range(4)], cycle(draw(st.lists(_WORD, max_size=16)) or [0])

    def first_alike(*candidates: Case) -> Case:
        for candidate in candidates:
            with suppress(InputError, Unsupported):
                if candidate == case or search.runner.run(candidate).outcome == outcome:
                    return candidate
        return case

    def lowered(data: Mapping[str, Any]) -> dict[str, Any]:
        bits = {name: datum for name, datum in data.items() if str(datum).startswith("0x")}
        return {**data, **{name: hex(min(int(datum, 16), next(limits))) for name, datum in bits.items()}}

    for (number, tile), own in zip(case.tiles.items(), cycle(words)):
        width = search.tiles.bits(tile)
        redrawn = (filled(tile, width, way, _Words(cycle(own))) for way in _WAYS if tile.values)
        case = first_alike(*(replace(case, tiles=case.tiles | {number: each}) for each in redrawn))
    case = first_alike(replace(case, args=lowered(case.args)))
    case = first_alike(replace(case, globals=lowered(case.globals)))
    return _thinned(draw, case)


@lru_cache(256)
def _found(op: str, search: RandomCases, steps: bytes, seed: int) -> tuple[Case, int]:
    """Remembered, as most tries of the shrinker change only what is drawn after the search."""
    later = Random(seed)
    rng = _Words(chain(steps, iter(lambda: later.getrandbits(64), None)))
    for case, transition in search.draw(rng.choice(search.runner.operations.callable[op]), rng):
        return case, transition.outcome
    raise Unsupported(f"the search found no case of {op}")


def _thinned(draw: st.DrawFn, case: Case) -> Case:
    """Mostly the same case, but one that can shrink to the few entries of its state that matter."""

    def some(entries: Mapping[Any, T]) -> dict[Any, T]:
        stop, most = draw(_COUNT), draw(_COUNT)
        return dict(list(entries.items())[:stop][::-1][:most][::-1])

    in_memory = {path for path in case.globals if path.startswith(f"{profile.MEMORY}[")}
    memory, others = (
        {p: d for p, d in case.globals.items() if (p in in_memory) == part} for part in (True, False)
    )
    state = some(memory) | (others if case.is_modelled() else some(others))
    tiles = {
        n: replace(t, stale=some(t.stale), elements=some(t.elements)) if t.stale else t
        for n, t in case.tiles.items()
    }
    return replace(case, tiles=tiles, globals=state)
