"""The sweep of a bundle's attributes, for a tile op that reads them. Chance seldom makes them valid."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from concrete.pto import profile
from concrete.pto.case import Case
from symbolic import effort
from symbolic.asl.paths import Data
from tileproof.search import state_moves, tile_moves
from tileproof.search.engine import Search


def each_attribute(search: Search, cases: Sequence[Case], bundle: Data) -> Iterator[None]:
    """For each type of result: the attributes of the examples, then every value of each that is read."""
    m, by_result = search.mover, dict[object, Case]()
    fullest = sorted(
        filter(_destinations, cases), key=lambda each: -sum(map(m.tiles.bits, each.tiles.values()))
    )
    for case in fullest:
        by_result.setdefault(tuple(case.tiles[n].dtype for n in _destinations(case)), case)
    for case in islice(by_result.values(), effort.RESULT_TYPES_IN_A_BUNDLE if bundle else 0):
        for axis in (tile_moves.ROWS, tile_moves.COLUMNS):  # a small one runs sooner
            case = search.resized(case, axis, 2)
        # A tile that no binding names is number 0, so that gets one like the result.
        spare = {0: case.tiles[_destinations(case)[0]].filled_with(1)}
        case = case.with_tiles(spare | case.tiles).having({**bundle, **case.globals})
        for other in m.examples[: effort.SHARED_STATES]:
            paths = (e for e in other.globals if e.startswith(profile.OF_A_BUNDLE) and e not in bundle)
            yield from _tried(search, case.having({path: other.globals[path] for path in paths}), None)
        yield from _swept(search, case, {*bundle})


def _swept(search: Search, case: Case, seen: set[str]) -> Iterator[None]:
    """Flags come first."""
    paths = [e for e in search.mover.reads(case) if e.startswith(profile.OF_A_BUNDLE) and e not in seen]
    seen.update(paths)
    for settings in sorted((list(state_moves.each_setting(search.mover, case, e)) for e in paths), key=len):
        for each in settings:
            yield from _tried(search, each, seen)


def _tried(search: Search, case: Case, seen: set[str] | None) -> Iterator[None]:
    """If it goes a new way, it gets corner values, and what it turns on is swept unless that was `seen`."""
    known = len(search.leads)
    _attempt_with_any_result(search, case)
    yield
    for lead in [each for each in search.leads[known:] if each.completes]:
        yield from search.each(each for _, each in tile_moves.each_corner(search.mover, lead.case))
        yield from () if seen is None else _swept(search, lead.case, seen)


def _destinations(case: Case) -> list[int]:
    return [
        n for name, n in case.args.items() if "destination" in name and type(n) is int and n in case.tiles
    ]


def _attempt_with_any_result(search: Search, case: Case) -> None:
    """An attribute may say what type the result has. A guard refuses the other types at little cost."""
    m, only = search.mover, _destinations(case)
    retyped = (tile_moves.with_traits(m, case, {"data_type": label}, only) for label in m.labels("data_type"))
    for each in chain([case], chain.from_iterable(retyped)):
        if not (lead := search.attempt(each)) or lead.completes or lead.trips:
            return
