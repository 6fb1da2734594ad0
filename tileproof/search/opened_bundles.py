"""The state of a bundle that a command has just opened, for the tile ops that decode it."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from concrete.errors import InputError
from concrete.pto import profile
from symbolic.asl.paths import Data, flattened
from symbolic.asl.typed_values import to_datum
from symbolic.pto.spec.records import Area
from symbolic.terms.dag import Unsupported
from tileproof.cases.runner import SpecRunner
from tileproof.programs.bundles import BundleSearch
from tileproof.programs.running import Stepper
from tileproof.search.hints import Hints
from tileproof.search.tiles import TileMaker


class OpenedBundles:
    def __init__(self, runner: SpecRunner, tiles: TileMaker) -> None:
        self._runner, self._tiles, self.of = runner, tiles, cache(self._of)

    @cached_property
    def _stepper(self) -> Stepper:
        return Stepper(SpecRunner(self._runner.operations.original))

    @cached_property
    def type_codes(self) -> Mapping[str, Any]:
        """How a bundle names each data type."""
        return next(iter(Hints(self._runner, self._tiles).type_codes), {})

    def _of(self, op: str) -> Data:
        """The bundle's globals. There are none for an op that does not decode them."""
        operations, forms = self._runner.operations, self._runner.operations.callable[op]
        with suppress(InputError, Unsupported):
            if forms[0].area is Area.TILE and profile.TILE_DECODER in operations.spec.reachable(
                each.entry for each in forms
            ):
                search, runner = BundleSearch(self._stepper), self._stepper.runner
                for word in (search.start(form, op, profile.TYPE_CODES[0]) for form in search.starts(op)):
                    if (state := self._stepper.run((word,))) is not None:
                        name = profile.BUNDLE_OPERATION
                        own = flattened({name: to_datum(state[name], runner.executor.global_type(name))})
                        changes = runner.globals.changes(runner.reset, state)
                        return {p: d for p, d in changes.items() if p.startswith(profile.OF_A_BUNDLE)} | own
        return {}
