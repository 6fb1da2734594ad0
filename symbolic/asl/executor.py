"""Runs the functions of a spec on constant or symbolic values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

from concrete.errors import InputError
from symbolic.asl import effects, stdlib, types
from symbolic.asl.annotations import conform
from symbolic.asl.errors import AslError, UnsupportedAsl
from symbolic.asl.index import ROUTINES, STORAGE, Declaration
from symbolic.asl.machine import Code, Globals, Machine, Watcher
from symbolic.asl.parser import Node
from symbolic.asl.program import Program
from symbolic.asl.routines import Hook, Routine, Signature
from symbolic.asl.spec import Spec
from symbolic.asl.types import Label, Type
from symbolic.running.run import Run, Site, SpecError
from symbolic.terms import ops
from symbolic.terms.dag import Unsupported, Value

_OUTSIDE = Site("")


class Executor:
    """Code is compiled when it first runs, and is then shared by all runs."""

    def __init__(self, spec: Spec, observer: Callable[[Site, Code, Node], Code] | None = None) -> None:
        """`observer` is given each statement once it is compiled, and returns the code to run for it."""
        self.spec, self.observer = spec, observer
        self._program = Program(spec)
        self._program.observer = observer
        self._started = False
        self._failed_start: SpecError | None = None
        self._race: tuple[Declaration, Declaration] | None = None

    def with_test(self, file: str, text: str) -> Executor:
        """An executor for this spec and one more file, for constant runs.

        It shares this one's compiled code if the file changes the meaning of none of it. That code does not
        see the file's names, so a spec that leaves a name for the file to define needs a new `Executor`.
        """
        extended = Executor(self.spec.with_source(file, text), self.observer)
        added = extended.spec.declared_in(file)
        independent = file not in self.spec.sources and not any(
            name in self.spec.declarations or name in self.spec.labels or stdlib.defines(name)
            for item in added
            for name in (item.name, *item.labels)
        )
        # An initialiser might write one of this spec's globals, and the file can change the order of others.
        if independent and not any(item.has_initialiser for item in added) and self._has_one_start():
            extended._program, extended._started = Program(extended.spec, self._program), True
            extended._failed_start = self._failed_start
        return extended

    def call(
        self,
        run: Run,
        globals: Mapping[str, Value],
        name: str,
        args: Sequence[Value] = (),
        *,
        widths: Sequence[int] = (),
        hooks: Mapping[str, Hook] | None = None,
        on_write: Callable[[str, Site], None] | None = None,
        on_assign: Watcher | None = None,
        output: Callable[[str], object] | None = None,
    ) -> tuple[Value, Globals]:
        """The result of a function, None for a procedure, and the globals after it.

        A `var` that is not in `globals` has its initial value; other entries are carried along. A constant
        run that fails raises SpecError. A symbolic run records its failures, and what it returns means
        nothing for the inputs that fail. `widths` are the parameters in braces; `output` gets printed text.
        """
        self._start()
        if self._race and not run.constant:
            first, second = self._race
            reason = f"the initial state depends on whether `{first.name}` or `{second.name}` is set up first"
            raise UnsupportedAsl(reason, Site(first.name, first.file, first.line))
        routine = self._overload(name, args)
        routine.count_widths(len(widths), routine.site)
        before = globals if isinstance(globals, Globals) and globals.initial == self._lookup else None
        m = Machine(run, Globals(self._lookup, globals) if before is None else before)
        m.hooks, m.on_write, m.on_assign, m.output = hooks or {}, on_write, on_assign, output
        if output and not globals and self._program.printed:
            output("".join(self._program.printed))
        if self._failed_start:
            run.check(False, self._failed_start.site, self._failed_start.reason)

        def enter(m: Machine) -> Value:
            formals = routine.signature.parameter_types
            checked = [conform(m, value, of, routine.site) for value, of in zip(args, formals, strict=True)]
            return routine.call(m, widths, checked, routine.site)

        try:
            outcome = m.explore(True, enter, False)
        except RecursionError:
            message = f"runaway recursion: calls and statements under {name} are nested too deep"
            raise AslError(message, routine.site.file, routine.site.line) from None
        if self._program.arbitrary_initialiser and not run.constant:
            raise UnsupportedAsl(
                "ARBITRARY in the initial value of a global", self._program.arbitrary_initialiser
            )
        for escape in outcome.escapes:
            assert escape.thrown is not None
            reason = f"uncaught exception {escape.thrown.exception}"
            run.check(ops.not_(escape.condition), escape.thrown.site, reason)
        if outcome.through is None:
            return routine.placeholder(m, routine.bind(widths, args)), m.globals
        return outcome.through[:2]

    def signatures(self, name: str) -> list[Signature]:
        """The overloads that the spec declares, or none."""
        return [routine.signature for routine in self._declared(name)]

    def reached(self) -> set[Site]:
        """The statements that any run has come to."""
        return set(self._program.reached)

    def initial(self, name: str) -> Value:
        """The value of a constant or a `config`, or the first value of a global."""
        self._start()
        return self._program.initial(self._find(name, "global", *STORAGE).name)

    def global_type(self, name: str) -> Type:
        return self._program.global_type(self._find(name, "global", *STORAGE).name, _OUTSIDE)

    def named_type(self, name: str) -> Type:
        return self._program.named_type(self._find(name, "type", "type").name, _OUTSIDE)

    def label(self, name: str) -> Label:
        if name not in self.spec.labels:
            raise InputError(f"the spec has no enumeration label `{name}`")
        return self._program.label(name)[0]

    def effects(self, names: Iterable[str]) -> tuple[set[str], set[str]]:
        """The `var` globals that these functions may read, and those that they may write. Never too few."""
        return effects.accessed(self.spec, names)

    def initialise(self) -> None:
        """Runs the initialiser of every global, as the start of a program does."""
        initialised = self._initialised()
        if self._order_matters(initialised):
            self._race = next(effects.races(self.spec), None)
            initialised = [item for item in effects.dependency_order(self.spec) if item.has_initialiser]
        for declaration in [*initialised, *self._sized_late()]:
            self._program.initial(declaration.name)
        self._started = True

    def _initialised(self) -> list[Declaration]:
        return [item for item in self.spec.all_declarations() if item.has_initialiser]

    def _sized_late(self) -> list[Declaration]:
        """The globals with no initialiser whose type rests on a `let` or a `config`, and so may fail."""
        late = {item.name for item in self._initialised() if item.kind != "var"}
        plain = (
            item for item in self.spec.all_declarations() if item.kind == "var" and not item.has_initialiser
        )
        return [item for item in plain if late & self.spec.reachable([item.name])]

    def _order_matters(self, initialised: list[Declaration]) -> bool:
        return any(
            effects.writes(self.spec, item.name) or effects.mentions(self.spec, item.name, effects.PRINTING)
            for item in initialised
        )

    def _has_one_start(self) -> bool:
        """Whether the initial state is the same in any order of initialisers, and none of them prints."""
        self._start()
        return not self._race and not self._program.printed

    def _start(self) -> None:
        """Runs the initialisers before the first call. If one fails, so does every call."""
        if self._started:
            return
        initialised = self._initialised()
        try:
            if self._order_matters(initialised):
                self.initialise()
            for item in [*initialised, *self._sized_late()]:
                # An initialiser that is unsupported or uses `ARBITRARY` affects only the runs that read it.
                if not effects.mentions(self.spec, item.name, ["ARBITRARY"]):
                    with suppress(AslError, Unsupported):
                        self._program.initial(item.name)
        except SpecError as error:
            self._failed_start = error
        self._started = True

    def _lookup(self, name: str) -> Value:
        return self._program.initial(name)

    def _find(self, name: str, what: str, *kinds: str) -> Declaration:
        declaration = self._program.find(name, *kinds)
        if declaration is None:
            raise InputError(f"the spec has no {what} `{name}`")
        return declaration

    def _declared(self, name: str) -> list[Routine]:
        return [
            r for r in self._program.routines(name) if not isinstance(r, stdlib.Native) and r.half != "setter"
        ]

    def _overload(self, name: str, args: Sequence[Value]) -> Routine:
        declaration = self._find(name, "function", *ROUTINES)
        fitting = [
            routine
            for routine in self._declared(name)
            if len(routine.names) == len(args)
            and all(map(types.could_be, args, routine.signature.parameter_types))
        ]
        if len(fitting) != 1:
            how_many = "more than one" if fitting else "no"
            message = f"{how_many} declaration of {name} takes the {len(args)} arguments that it was given"
            raise AslError(message, declaration.file, declaration.line)
        return fitting[0]
