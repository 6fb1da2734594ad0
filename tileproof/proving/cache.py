"""Verdicts kept between runs, under a hash of everything that they depend on.

An entry is named for the question that was asked. It lists what its proofs read, and its checksum covers
what they found there, so it is a miss once any of that has changed. So is one that cannot be read.
"""

import hashlib
import json
import os
import platform
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any

from concrete import files
from symbolic.asl.reading import Read, ReadKind, content
from symbolic.asl.spec import Spec
from symbolic.solving.solver import Solver
from tileproof import version
from tileproof.proving.results import PROVED, REFUTED, Result
from tileproof.proving.systems import Task, ops_of
from tileproof.specs.hashing import digest

Where = dict[str, Any] | None

PACKAGES = [
    Path(__file__).resolve().parents[2] / name for name in ("concrete", "symbolic", "properties", "tileproof")
]


def _source_files() -> dict[str, Path]:
    return {
        file.relative_to(package.parent).as_posix(): file
        for package in PACKAGES
        for file in package.rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }


def source_digest() -> str:
    return digest({name: hashlib.sha256(f.read_bytes()).hexdigest() for name, f in _source_files().items()})


def _source_is_loaded() -> bool:
    """False once a file has been edited under this process, whose code may then be the old or the new."""
    return all(file.stat().st_ctime <= version.IMPORTED for file in _source_files().values())


def _is_ours(function: Any) -> bool:
    code = getattr(getattr(function, "func", function), "__code__", None)
    return code is not None and any(Path(code.co_filename).resolve().is_relative_to(p) for p in PACKAGES)


class Cache:
    def __init__(self, solver: Solver, folder: Path | None = None) -> None:
        self.folder = folder or Path(os.environ.get("TILEPROOF_CACHE") or ".tileproof")
        solvers = [solver.names, solver.versions(), solver.most_work]
        self._tool = [source_digest(), platform.python_version(), metadata.version("lark"), solvers]

    def key(self, task: Task, leads: Sequence[Any] = ()) -> str | None:
        """None for a task that no hash of its source describes.

        `leads` are the cases that were tried first. They decide which counterexample a result has.
        """
        prop = task.prop
        functions = [prop.check, *(d.condition for d in prop.defects)]
        if not task.stock or not (prop.origin or all(map(_is_ours, functions))):
            return None
        self.lend(task.models.symbolic)
        reached = {op: task.models.symbolic.fingerprint(op) for op in ops_of(prop)} if task.spec else None
        defects = [defect.id for defect in prop.defects]
        return digest(
            [self._tool, prop.system, prop.op, prop.id, prop.origin, defects, reached, leads, task.afresh]
        )

    def load(self, task: Task, leads: Sequence[Any] = ()) -> list[Result] | None:
        if (key := self.key(task, leads)) is None:
            return None
        try:
            entry = json.loads((self.folder / f"{key}.json").read_bytes())
            if entry["checksum"] != _checksum(task, key, entry["reads"], entry["results"]):
                return None
            kept = [Result(**fields) for fields in entry["results"]]
            return [
                replace(result, where=placed(task.spec, result.where), cached=True) for result in kept
            ] or None
        except (OSError, ValueError, TypeError, LookupError, RecursionError):
            return None

    def store(
        self, task: Task, results: Sequence[Result], leads: Sequence[Any] = (), read: Iterable[Read] = ()
    ) -> None:
        """A proof carries what it read. `read` is what the search for a counterexample did."""
        key = self.key(task, leads)
        if key is None or any(result.verdict not in (PROVED, REFUTED) for result in results):
            return
        found = {*read}.union(*(result.proof.reads for result in results if result.proof))
        if any(
            kind is ReadKind.OUTSIDE or (kind is ReadKind.PATH and seen != content(name))
            for kind, name, seen in found
        ):
            return
        with suppress(OSError, LookupError):
            kept = [asdict(replace(r, where=anchored(task.spec, r.where), proof=None)) for r in results]
            reads = {kind: sorted({each.name for each in found if each.kind is kind}) for kind in ReadKind}
            self._write(key, {"checksum": _checksum(task, key, reads, kept), "reads": reads, "results": kept})

    def recall(self, question: Any, answer: Callable[[], Any]) -> Any:
        """For what is slow to work out from a verdict. Both are JSON; the question says all that matters."""
        if (found := self.kept(question)) is None:
            self.keep(question, found := answer())
        return found

    def kept(self, question: Any) -> Any:
        key = digest([self._tool, question])
        with suppress(OSError, ValueError, TypeError, LookupError, RecursionError):
            entry = json.loads((self.folder / f"{key}.json").read_bytes())
            if entry["checksum"] == digest([key, entry["answer"]]):
                return entry["answer"]
        return None

    def keep(self, question: Any, answer: Any) -> None:
        key = digest([self._tool, question])
        with suppress(OSError):
            self._write(key, {"checksum": digest([key, answer]), "answer": answer})

    def lend(self, *models: Any) -> None:
        """A model of a spec proves some things once for each revision, and keeps them with `recall`."""
        for model in (each for each in models if hasattr(each, "recall")):
            model.recall = self.recall

    def _write(self, key: str, entry: dict[str, Any]) -> None:
        if _source_is_loaded():
            files.write(self.folder / f"{key}.json", json.dumps(entry))


def _checksum(task: Task, key: str, reads: Mapping[Any, list[str]], results: Any) -> str:
    found: list[Any] = list(map(content, reads[ReadKind.PATH]))
    if spec := task.spec:
        found += [
            _records(spec),
            [_fingerprint(spec, name) for name in sorted(spec.reachable(reads[ReadKind.DEFINITION]))],
            [name in spec.declarations for name in (*reads[ReadKind.DEFINITION], *reads[ReadKind.ABSENCE])],
            [_mentioning(spec, word) for word in reads[ReadKind.MENTIONS]],
        ]
    return digest([key, reads, found, results])


_records = lru_cache(maxsize=4)(lambda spec: digest(sorted(spec.records())))
_fingerprint, _mentioning = lru_cache(maxsize=1 << 15)(Spec.fingerprint), lru_cache(Spec.mentioning)


# A fingerprint is blind to comments and layout, but a line number is not. So a place in a spec is kept as
# an offset into the exact text of its declaration. Both functions raise LookupError if there is none.


def anchored(spec: Spec | None, where: Where) -> Where:
    if not spec or not where or not where["file"]:
        return where
    for declaration in spec.declarations[where["function"]]:
        offset = where["line"] - declaration.line
        if declaration.file == where["file"] and 0 <= offset <= declaration.text.count("\n"):
            return {"function": where["function"], "text": digest(declaration.text), "offset": offset}
    raise LookupError(where)


def placed(spec: Spec | None, where: Where) -> Where:
    if not spec or not where or "offset" not in where:
        return where
    found = {digest(one.text): one for one in spec.declarations[where["function"]]}[where["text"]]
    return {"function": where["function"], "file": found.file, "line": found.line + where["offset"]}
