"""Short programs that end in states of different kinds, and the words that change each part of the state.

A state is of a new kind if its last step gave some truth value, label or small number a value that no kept
step has. A word is tried again only in a state that differs in what the word has been seen to read.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from random import Random

from concrete.pto import profile
from symbolic import effort
from symbolic.asl.machine import Globals
from symbolic.asl.paths import Data
from symbolic.asl.reads import Read, Watched, path_of
from symbolic.asl.routines import Frame
from symbolic.asl.typed_values import Datum
from symbolic.pto.spec.records import Area, instructions
from symbolic.terms.dag import Unsupported, Value
from tileproof.programs import words
from tileproof.programs.listing import form_of
from tileproof.programs.running import Program, Stepper, Word

_INDEX = re.compile(r"\[[^]]*\]")
_SINGLE_BITS = [1 << n for n in range(6)]
_EVER_CHANGING = (profile.PC, profile.CLOCK, profile.LAST_FAULT)
_OF_A_TRAP = (*profile.TRAP_GLOBALS, profile.FAULT_ADDRESS)


def reads(stepper: Stepper, state: Globals, word: Word) -> list[str]:
    """The paths that a step reads until it traps. From there on it only saves the state."""
    log, ends = list[Read](), list[int]()

    def trapping(_: Frame, args: Sequence[Value], proceed: Callable[[Sequence[Value]], Value]) -> Value:
        ends.append(len(log))
        return proceed(args)

    stepper.step(Watched(state.initial, state, log), word, {profile.TRAP: trapping})
    paths = map(path_of, dict.fromkeys(log[: min(ends, default=None)]))
    return [each for each in paths if each not in _EVER_CHANGING and stepper.runner.globals.has(each)]


def _kind(path: str, datum: Datum) -> tuple[str, Datum]:
    """Elements are alike, but for those of a row of flags. So are all but the least numbers."""
    if isinstance(datum, bool):
        return path if path.endswith("]") else _INDEX.sub("", path), datum
    if isinstance(datum, str) and datum.startswith("0x"):
        return _INDEX.sub("", path), datum != "0x0"
    return _INDEX.sub("", path), min(datum, 2) if isinstance(datum, int) else datum


class Exploration:
    def __init__(self, stepper: Stepper, seeds: Sequence[Program]) -> None:
        """`seeds` are programs that single words would be slow to find."""
        self._stepper, self._rng = stepper, Random(0)
        self.reached: list[tuple[Program, Globals]] = [((), stepper.runner.reset)]
        self._writers: dict[str, dict[Word, object]] = defaultdict(dict)  # by path
        self._changed: list[Data] = [{}]  # by the last step of each of `reached`
        self._kinds: set[object] = set()
        self._reads: dict[Word, set[str]] = defaultdict(set)
        self._endings: set[tuple[Word, str | None]] = set()
        vocabulary = list(dict.fromkeys(self._vocabulary()))
        self._begin(seeds, vocabulary)
        self._go_on(vocabulary)
        self._unblock(vocabulary)

    def contexts(self, candidates: Sequence[Word]) -> Iterator[Program]:
        """Programs after which these words may fare differently, as they differ in what the words read.

        Each is a reached program, followed by words that are known to change that. If no word does, as with a
        flag that nothing sets, they soon run out.
        """
        stepper, read = self._stepper, self._stepper.runner.globals.read
        waiting, paths = deque(program for program, _ in self.reached), dict[str, None]()
        states, seen = list[Globals](), set[str]()

        def view(state: Globals) -> str:
            return repr([read(state, path) for path in paths])

        for _ in range(effort.CONTEXTS_RUN):
            if not waiting or len(states) == effort.CONTEXTS_TRIED:
                return
            state = stepper.run(program := waiting.popleft())
            if state is None or view(state) in seen:
                continue
            yield program
            own = dict.fromkeys(path for word in candidates for path in reads(stepper, state, word))
            paths |= own
            states.append(state)
            seen = set(map(view, states))
            moves = dict.fromkeys(word for path in own for word in self._writers.get(path, ()))
            waiting += [(*program, word) for word in moves]

    def _vocabulary(self) -> Iterator[Word]:
        """Words of each command, and of each handler that scalar instructions share, as those run slowly."""
        operations, rng, groups = self._stepper.runner.operations, self._rng, defaultdict(list)
        for name, each in instructions(operations.original).items():
            if each.area is not Area.TILE and not each.alias_of:
                handler = each.behaviour["catalog_records"][0].get(profile.HANDLER_KEY, name)
                for form in operations.by_name[name]:
                    groups[form.key if each.area is Area.BLOCK else handler].append(form)
        for forms in groups.values():
            first = forms[0]
            if first.area is Area.BLOCK:
                count = min(len(first.fields) ** 2 + 1, effort.WORDS_OF_A_COMMAND)
                yield from islice(words.variants(first, rng), count)
                continue
            for n, form in enumerate(rng.sample(forms, min(len(forms), effort.FORMS_OF_A_HANDLER))):
                least, drawn = islice(words.variants(form, rng), 1, 3)
                yield from [least] * (len(forms) > 1) + [drawn] * (n < 2)

    def _begin(self, seeds: Sequence[Program], vocabulary: Sequence[Word]) -> None:
        """Each word runs from the reset, and again with values in the registers that it reads."""
        operations, values = self._stepper.runner.operations, effort.REGISTER_VALUES
        settings = {n: words.setting(operations, n, 1) for n in range(1, len(values) + 1)}
        registers = {path: n for n, setting in settings.items() if setting for path in self._try(setting)}
        for word in vocabulary:
            self._try((word,))
            read = sorted({registers[path] for path in self._reads[word] & registers.keys()})
            is_command = (form := form_of(operations, word)) and form.area is Area.BLOCK
            for turn in range(len(values) if is_command else 1) if read else ():
                given = (words.setting(operations, n, values[(n - 1 + turn) % len(values)]) for n in read)
                self._try((*sum(given, ()), word))
        for seed in seeds:
            for at in range(len(seed)):
                self._try(seed[: at + 1])
                for extreme in words.with_field(operations, seed, at) if seed is seeds[0] else ():
                    self._try(extreme)

    def _go_on(self, vocabulary: Sequence[Word]) -> None:
        """After each program: its last word again, a commit, and words that read what it changed."""
        operations, tried = self._stepper.runner.operations, set[tuple[Word, object]]()
        commit = words.assembled(operations, profile.COMMIT, {})
        for (program, _), changed in zip(self.reached, self._changed, strict=False):  # both grow meanwhile
            met = {
                w: {(w, _kind(p, changed[p])) for p in self._reads[w] & changed.keys()} for w in vocabulary
            }
            untried = [word for word in vocabulary if met[word] - tried]
            done = [word for word in untried if (word, None) in self._endings]
            sample = self._rng.sample(done, min(len(done), effort.WORDS_FOR_A_STATE))
            for word in (*program[-1:], *commit, *(each for each in untried if each not in done), *sample):
                tried |= met.get(word, set())
                self._try((*program, word))
            # One field of a header command may be all that keeps its bundle from a commit.
            if self._stepper.is_clean(program[:-1] + commit) and not self._stepper.is_clean(program + commit):
                for extreme in (
                    words.with_field(operations, program + commit, len(program) - 1) if program else ()
                ):
                    self._try(extreme)

    def _unblock(self, vocabulary: Sequence[Word]) -> None:
        """Scalar words that have only faulted may need several things at once. So may a system register."""
        stepper, operations, hopeless = self._stepper, self._stepper.runner.operations, list[set[str]]()
        loaded = words.setting(operations, 1, 2)
        for word in vocabulary:
            form = form_of(operations, word)
            if (
                not form
                or form.area is Area.BLOCK
                or (word, None) in self._endings
                or self._reads[word] in hopeless
            ):
                continue
            plain, faults = next(words.variants(form, self._rng)), set[object]()
            for before in self.contexts([plain]):
                state = stepper.run(program := (*before, plain))
                self._try(program)
                faults.add(None if state is None else stepper.fault(state) or "")
                if "" in faults:
                    self._try(before or program, keep=bool(before))
                    for each in words.with_field(operations, loaded + program, -1, _SINGLE_BITS):
                        self._try(each)
                    break
            # Nothing gets it any further, and nothing would get further a word that reads the same.
            hopeless += [self._reads[word]] * (len(faults) == 1 and "" not in faults)

    def _try(self, program: Program, keep: bool = False) -> Data:
        """Keeps it if it ends in a new kind of state. Gives what its last word changes."""
        stepper, word, variables = self._stepper, program[-1], self._stepper.runner.globals
        try:
            before, after = stepper.run(program[:-1]), stepper.run(program)
        except Unsupported:  # by one instruction, which should cost no other its program
            return {}
        if before is None or after is None:
            return {}
        fault, changes = stepper.fault(after), variables.changes(before, after, runs=False)
        if (word, fault) not in self._endings:
            self._endings.add((word, fault))
            self._reads[word].update(reads(stepper, before, word))
        changes = {path: datum for path, datum in changes.items() if path not in _EVER_CHANGING}
        for path, datum in changes.items():
            # A word that also runs from the reset is likely to run anywhere, so it has a place of its own.
            effect = datum, stepper.is_clean((word,))
            written = list(self._writers[path].values())
            if len(written) < effort.WRITERS_OF_A_PATH and written.count(effect) < effort.WRITERS_OF_A_VALUE:
                self._writers[path][word] = effect
        changes = {path: d for path, d in changes.items() if not path.startswith(_OF_A_TRAP)}
        # A part that goes back to its first value makes no new kind, but a whole variable does.
        news = (
            p for p in changes if p.isidentifier() or changes[p] != variables.read(stepper.runner.reset, p)
        )
        kinds: set[object] = {fault, *((fault, _kind(path, changes[path])) for path in news)}
        kinds |= {program} if keep else set()
        if not kinds <= self._kinds and len(self.reached) < effort.REACHED_STATES:
            self._kinds |= kinds
            self.reached.append((program, after))
            self._changed.append(changes)
        return changes
