"""The search for a program that completes an instruction. Its answers depend on no earlier question."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from random import Random

from concrete.pto import profile
from symbolic import effort
from symbolic.asl.machine import Globals
from symbolic.pto.spec.records import Area, Form
from tileproof.programs import words
from tileproof.programs.bundles import BundleSearch
from tileproof.programs.completion import completes, opened_by
from tileproof.programs.exploring import Exploration
from tileproof.programs.running import Program, Stepper, Word, shrunk_program


class ProgramSearch:
    def __init__(self, stepper: Stepper) -> None:
        self.stepper, self._bundles = stepper, BundleSearch(stepper)

    def completing(self, op: str) -> Program | None:
        """A shrunk program that `completes` the instruction, if one is found."""
        if not (found := self.unshrunk(op)):
            return None
        stepper, is_clean = self.stepper, self.stepper.is_clean(found)

        def keeps(program: Program) -> bool:
            return (not is_clean or stepper.is_clean(program)) and completes(stepper, op, program)

        # Each bundle has a use, and running one is slow, so the words of a long program go one at a time.
        return shrunk_program(found, keeps, 1 if len(found) > effort.LONGEST_DROPPED else len(found))

    def reached(self) -> list[tuple[Program, Globals]]:
        """Short programs that end in states of different kinds, the empty one first."""
        return self._exploration.reached

    def unshrunk(
        self, op: str, data_type: int = profile.TYPE_CODES[0], shape: tuple[int, int] = (1, 1)
    ) -> Program | None:
        """Its tiles have this type and this shape, if the search can keep them."""
        forms = self.stepper.runner.operations.by_name[op]
        if forms[0].area is Area.TILE:
            return self._bundles.program(op, data_type, shape)
        live = [each for each in forms if isinstance(each.record, Form) and not each.record.is_reserved]
        streams = [islice(words.variants(each, Random(each.key)), effort.WORDS_OF_A_FORM) for each in live]
        candidates = list(dict.fromkeys(word for each in zip(*streams, strict=True) for word in each))
        # A command that opens a tile op's bundle completes with that bundle.
        starts = (self._bundles.start(each, "", data_type) for each in live)
        if opened := sorted({name for word in starts for name in opened_by(self.stepper, word)}):
            programs = (self._bundles.program(name, data_type, shape) or () for name in opened)
        else:
            programs = ((*before, word) for before in self._contexts(candidates) for word in candidates)
        return next((each for each in programs if completes(self.stepper, op, each)), None)

    def _contexts(self, candidates: list[Word]) -> Iterator[Program]:
        yield ()  # which serves most instructions, and needs no exploring
        yield from self._exploration.contexts(candidates)

    @cached_property
    def _exploration(self) -> Exploration:
        producers = [each for each in (profile.LOADER, profile.MASKER) if self._bundles.starts(each)]
        return Exploration(self.stepper, [self.unshrunk(each) or () for each in producers])
