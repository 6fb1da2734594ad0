"""Programs that complete an instruction, for `generate --program`."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from random import Random

from concrete.errors import InputError, resolve
from concrete.pto import profile
from symbolic import effort
from symbolic.asl.spec import Spec
from tileproof.cases.runner import SpecRunner
from tileproof.programs import words
from tileproof.programs.cases import ProgramCase, changed_by
from tileproof.programs.completion import completes, opened_by
from tileproof.programs.exploring import reads
from tileproof.programs.finding import ProgramSearch
from tileproof.programs.listing import form_of
from tileproof.programs.running import Program, Stepper

_SHAPES = ((1, 1), (2, 1), (2, 2), (4, 2))
_BYTE = re.compile(rf"{profile.MEMORY}\[(\d+)\]")


class ProgramGenerator:
    def __init__(self, spec: Spec | None) -> None:
        if not spec:
            raise InputError("a program runs on a spec; give one")
        self.stepper = Stepper(SpecRunner(spec))
        self._search, self._operations = ProgramSearch(self.stepper), self.stepper.runner.operations

    def generate(self, op: str, count: int, seed: int = 0) -> list[ProgramCase]:
        """Up to `count` different cases. With the seed 0, the first is the shortest program found."""
        op = resolve(op, self._operations.by_name, "op")
        found: dict[Program, None] = {}
        for program in self._programs(op, count, seed):
            found[program] = None
            if len(found) == count:
                break
        name = re.sub(r"[^a-z0-9_]+", "-", op.lower())
        return [
            ProgramCase(f"{name}-program-{n:03}", op, program, changed_by(self.stepper, program))
            for n, program in enumerate(found)
        ]

    def _programs(self, op: str, count: int, seed: int) -> Iterator[Program]:
        if not (shortest := self._search.completing(op)):
            return
        rng = Random(f"{op} {seed}")
        yield from [shortest] * (seed == 0)
        for _ in range(count * effort.TRIES_FOR_A_CASE):
            other = self._search.unshrunk(op, rng.choice(profile.TYPE_CODES), rng.choice(_SHAPES))
            yield self._with_data(op, self._redrawn(op, other or shortest, rng), rng)
        # An instruction with no fields can differ only in what comes before it.
        longer = (before + shortest for before, _ in self._search.reached())
        yield from (each for each in longer if completes(self.stepper, op, each))

    def _first(self, op: str, program: Program, candidates: Iterable[Program]) -> Program:
        """The first candidate that serves as well as the program, or else the program."""
        is_clean = self.stepper.is_clean
        serving = (
            each
            for each in candidates
            if is_clean(each) >= is_clean(program) and completes(self.stepper, op, each)
        )
        return next(serving, program)

    def _redrawn(self, op: str, program: Program, rng: Random) -> Program:
        """With other fields in its last word, and values in the registers that they name."""
        if not (form := form_of(self._operations, program[-1])):
            return program
        drawn = islice(words.variants(form, rng), 2, effort.WORDS_OF_A_FORM)
        program = self._first(op, program, ((*program[:-1], word) for word in drawn))
        fields = form.decode(program[-1].word)
        for register in sorted(
            {n for name, n in fields.items() if re.fullmatch(profile.SOURCE_FIELD, name)} - {0}
        ):
            # Any value may do. If not, an aligned address may.
            values = (rng.getrandbits(32), 8 * rng.getrandbits(5))
            settings = [words.setting(self._operations, register, value) + program for value in values]
            program = self._first(op, program, settings)
        return program

    def _with_data(self, op: str, program: Program, rng: Random) -> Program:
        """With stores to the memory that each word reads. Those for a tile op go before its bundle."""
        mnemonic, *fields = profile.STORE_WORD
        at, scratch = len(program), profile.SCRATCH_REGISTERS[-1]
        while (at := at - 1) >= 0:
            state = self.stepper.run(program[:at])
            assert state is not None
            read = (_BYTE.fullmatch(path) for path in reads(self.stepper, state, program[at]))
            stores: Program = ()
            for place in sorted({int(each[1]) // 4 for each in read if each})[: effort.STORES_FOR_A_WORD]:
                stores += words.setting(self._operations, scratch, rng.getrandbits(32))
                stores += words.assembled(
                    self._operations, mnemonic, dict(zip(fields, (scratch, place), strict=True))
                )
            start = max((n for n in range(at) if opened_by(self.stepper, program[n])), default=0)
            if stores:
                program, at = self._first(op, program, [program[:start] + stores + program[start:]]), start
        return program
