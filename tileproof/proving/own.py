"""A maintainer's own properties, known defects and invariants, from a Python file beside their spec."""

import hashlib
import runpy
import sys
import traceback
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache, wraps
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from concrete.errors import InputError, show, suggestion
from concrete.pto.vocabulary import OPS
from symbolic.claims.properties import Defect, Property
from symbolic.pto.spec.totality import FormDefect, Invariant
from symbolic.solving.answers import OutOfWork, Undecided
from symbolic.terms.dag import Unsupported


class Accepted(NamedTuple):
    """A known defect, with the properties that it breaks."""

    defect: Defect
    ops: Sequence[str]
    breaks: Sequence[str]


@dataclass(eq=False)
class Own:
    properties: list[Property] = field(default_factory=list)
    defects: list[Accepted] = field(default_factory=list)
    form_defects: list[FormDefect] = field(default_factory=list)
    invariants: list[Invariant] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)
    """Built-in defects that are no longer accepted."""
    lines: dict[str, int | None] = field(default_factory=dict)
    """Where each op is first named. One with no models can be checked only against a spec."""
    file: Path = Path()
    digest: str = ""
    """Of the file, and of all that it read."""
    files: Collection[Path] = ()
    """Itself, and all that it read."""
    _applied: list[Property] = field(default_factory=list)

    def applied_to(self, built_in: Sequence[Property]) -> list[Property]:
        """A property that the file leaves alone is the same object, and keeps its place in the cache."""
        self._applied = self._applied or self._with(built_in, [p for p in self.properties if p.op in OPS])
        return list(self._applied)

    def applied_to_any_op(self, built_in: Sequence[Property]) -> list[Property]:
        """The same, for the properties that a spec's tile ops have with no model."""
        present = {prop.op for prop in built_in} - OPS.keys()
        return self._with(built_in, [prop for prop in self.properties if prop.op in present])

    def check_other_ops(self, built_in: Sequence[Property]) -> None:
        valid = dict.fromkeys([*OPS, *(prop.op for prop in built_in)])
        for op in (op for op in self.other_ops if op not in valid):
            scope = "" if built_in else " among those that need no --spec"
            raise InputError(
                f"{self.file}:{self.lines[op]}: unknown op {show(op)}{scope}; {suggestion(op, valid)}"
            )
        for each in self.defects:
            self._check_breaks(each, [op for op in each.ops if op not in OPS], built_in)

    def note_ops(self, ops: Sequence[str]) -> None:
        frames = (each for each in reversed(traceback.extract_stack()) if each.filename == str(self.file))
        self.lines = dict.fromkeys(ops, next((each.lineno for each in frames), None)) | self.lines

    @property
    def other_ops(self) -> list[str]:
        """Those that the file names and that have no models."""
        named = [*(prop.op for prop in self.properties), *(op for each in self.defects for op in each.ops)]
        return [op for op in dict.fromkeys(named) if op not in OPS]

    def _with(self, built_in: Sequence[Property], added_properties: Sequence[Property]) -> list[Property]:
        found = []
        for prop in [*built_in, *(replace(p, check=self._placing(p.check, list)) for p in added_properties)]:
            added = (each.defect for each in self.defects if prop.op in each.ops and prop.id in each.breaks)
            defects = (
                *(each for each in prop.defects if each.id not in self.fixed),
                *(replace(each, condition=self._placing(each.condition, lambda c: c)) for each in added),
            )
            untouched = defects == prop.defects and prop.origin is None
            found.append(prop if untouched else replace(prop, defects=defects, origin=self.digest))
        return found

    def check_against(
        self, built_in: Sequence[Property], other_defects: Sequence[str], other_ids: Collection[str]
    ) -> None:
        """A name that matches nothing would silently accept too little, or forbid too little.

        The other defects and properties' ids are those that only a spec gives.
        """
        theirs = [*(d.id for prop in built_in for d in prop.defects), *other_defects]
        for name in (name for name in self.fixed if name not in theirs):
            raise InputError(
                f"{self.file}: no built-in defect is called {show(name)}; {suggestion(name, theirs)}"
            )
        ids = [*(each.defect.id for each in self.defects), *(each.id for each in self.form_defects)]
        for name in (name for name in ids if ids.count(name) > 1 or name in {*theirs} - {*self.fixed}):
            raise InputError(f"{self.file}: two known defects are called {show(name)}")
        for each in self.defects:
            modelled = each._replace(breaks=[id for id in each.breaks if id not in other_ids])
            self._check_breaks(modelled, [op for op in each.ops if op in OPS], built_in)

    def _check_breaks(self, accepted: Accepted, ops: Sequence[str], built_in: Sequence[Property]) -> None:
        for op, id in product(ops, accepted.breaks):
            valid = [prop.id for prop in [*built_in, *self.properties] if prop.op == op]
            if id not in valid:
                problem = f"{op} has no property {show(id)}; {suggestion(id, valid)}"
                raise InputError(f"{self.file}: {accepted.defect.id}: {problem}")

    def _placing(self, function: Callable[[Any], Any], finish: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """It runs in a worker, from which a traceback would not get to its author."""

        @wraps(function)
        def placed(transition: Any) -> Any:
            try:
                return finish(function(transition))
            except (Unsupported, Undecided, OutOfWork):
                raise
            except Exception as error:
                raise _placed(self.file, error) from None

        return placed


_loading: ContextVar[Own] = ContextVar("loading")
_opened: ContextVar[set[str]] = ContextVar("opened")


def collecting() -> Own:
    """The file that is being loaded. If none is, what is added is forgotten."""
    return _loading.get(Own())


def load(file: Path) -> Own:
    """Runs the file. It may import the modules beside it."""
    own, folder = Own(file=file), file.resolve().parent
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    token = _loading.set(own)
    try:
        with _noting_files() as read, _importing_from(folder):
            runpy.run_path(str(file))
            modules = (getattr(each, "__file__", None) for each in list(sys.modules.values()))
            read |= {name for name in modules if name and Path(name).is_relative_to(folder)}
    except (Exception, SystemExit) as error:
        raise _placed(file, error) from None
    finally:
        _loading.reset(token)
    if not (own.properties or own.defects or own.form_defects or own.invariants or own.fixed):
        raise InputError(f"{file}: it declares no property, known defect or invariant")
    # What the file imports only when a property runs is most likely beside it.
    files = {file.resolve(), *folder.glob("*.py"), *(Path(name).resolve() for name in read)}
    contents = (hashlib.sha256(each.read_bytes()).digest() for each in files if each.is_file())
    named = file.read_bytes() + b"".join(sorted(contents))
    own.files = files
    own.digest = hashlib.sha256(named).hexdigest()
    return own


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Its modules are forgotten afterwards, so that each load runs the declarations in them."""
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        sys.path.append(str(folder))
        for name in sys.modules.keys() - before:
            if (folder / name.partition(".")[0]).is_dir() or (folder / f"{name}.py").is_file():
                del sys.modules[name]


@contextmanager
def _noting_files() -> Iterator[set[str]]:
    _listen()
    token = _opened.set(set())
    try:
        yield _opened.get()
    finally:
        _opened.reset(token)


@cache
def _listen() -> None:
    def note(event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and (names := _opened.get(None)) is not None and isinstance(args[0], str | Path):
            # Whether an import opens the source or the compiled file depends on earlier runs.
            names.update([] if ".py" in Path(args[0]).name else [str(args[0])])

    sys.addaudithook(note)


def _placed(file: Path, error: BaseException) -> InputError:
    lines = [each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == str(file)]
    line, what = lines[-1] if lines else None, f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and not lines:
        line, what = error.lineno, error.msg
    return InputError(f"{file}{f':{line}' * bool(line)}: {error if isinstance(error, InputError) else what}")
