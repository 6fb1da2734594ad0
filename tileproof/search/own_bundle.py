"""A tile op inside its own bundle. Some read the bundle's attributes, which no random state makes valid."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.case import Case
from symbolic import effort
from symbolic.asl.paths import Data
from symbolic.terms.dag import Unsupported
from tileproof.cases.runner import SpecRunner
from tileproof.programs.bundles import BundleSearch
from tileproof.programs.running import Stepper
from tileproof.search import state_moves, tile_moves
from tileproof.search.engine import Search


def opened(runner: SpecRunner, op: str) -> Data:
    """The bundle's globals once a command has opened one for the op. None, unless the op decodes it."""
    spec, entries = runner.operations.spec, (each.entry for each in runner.operations.callable[op])
    with suppress(InputError, Unsupported):
        if profile.TILE_DECODER in spec.reachable(entries):
            search = BundleSearch(stepper := Stepper(SpecRunner(runner.operations.original)))
            for form in search.starts(op):
                if (state := stepper.run((search.start(form, op, profile.TYPE_CODES[0]),))) is not None:
                    changes = stepper.runner.globals.changes(stepper.runner.reset, state)
                    return {path: d for path, d in changes.items() if path.startswith(profile.OF_A_BUNDLE)}
    return {}


def each_attribute(search: Search, cases: Sequence[Case], bundle: Data) -> Iterator[None]:
    """For each type of result: every value of each attribute that is read, and of those read only then.

    After that, each case that went a new way gets corner values.
    """
    by_result: dict[object, Case] = {}
    for case in filter(_destinations, cases):
        by_result.setdefault(tuple(case.tiles[n].dtype for n in _destinations(case)), case)
    m, first = search.mover, len(search.leads)
    for case in islice(by_result.values(), effort.RESULT_TYPES_IN_A_BUNDLE if bundle else 0):
        for axis in (tile_moves.ROWS, tile_moves.COLUMNS):  # a small one runs sooner
            case = search.resized(case, axis, 2)
        label = m.tiles.label(tile_moves.main_tile(case))
        codes = [table[label] for table in m.hints.type_codes if label in table]
        typed = {path: code for path in bundle if path.endswith(".data_type") for code in codes[:1]}
        yield from _swept(search, case.having({**bundle, **typed}), {*bundle})
    for lead in [each for each in search.leads[first:] if each.completes]:
        yield from search.each(each for _, each in tile_moves.each_corner(m, lead.case))


def _swept(search: Search, case: Case, seen: set[str]) -> Iterator[None]:
    """Flags come first, and what one turns on is swept at once."""
    paths = [e for e in search.mover.reads(case) if e.startswith(profile.OF_A_BUNDLE) and e not in seen]
    seen.update(paths)
    for settings in sorted((list(state_moves.each_setting(search.mover, case, e)) for e in paths), key=len):
        for each in settings:
            known = len(search.leads)
            _attempt_with_any_result(search, each)
            yield
            for lead in search.leads[known:]:
                yield from _swept(search, lead.case, seen)


def _destinations(case: Case) -> list[int]:
    return [
        n for name, n in case.args.items() if "destination" in name and type(n) is int and n in case.tiles
    ]


def _attempt_with_any_result(search: Search, case: Case) -> None:
    """An attribute may say what type the result has. A guard refuses the other types at little cost."""
    if (lead := search.attempt(case)) and not lead.completes:
        m, only = search.mover, _destinations(case)
        for label in m.labels("data_type"):
            if any(map(search.completes, tile_moves.with_traits(m, case, {"data_type": label}, only))):
                return
