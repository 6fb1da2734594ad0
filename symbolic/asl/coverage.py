"""Which functions, statements and branches of a spec some runs have come to, as an LCOV tracefile.

A branch is an arm of an `if` or a `case`; an `if` with no `else` has one more. Each count is 1 or 0, since
the executor remembers the results of pure functions and would count too few of their calls.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from symbolic.asl.index import ROUTINES, Declaration
from symbolic.asl.machine import Code, Machine
from symbolic.asl.parser import Node
from symbolic.asl.spec import Spec
from symbolic.running.run import Site


class Branch(NamedTuple):
    """One arm of an `if` or a `case`. A statement is known by its `id()`, which forked workers share."""

    site: Site
    line: int  # of the `if` or the `case`
    choice: int  # that statement
    first: int | None  # the arm's first statement; None for the `else` that an `if` leaves out
    written: tuple[int, ...]  # the first statement of each arm that is written out

    def count(self, runs: Mapping[int, int]) -> int:
        if self.first is not None:
            return runs.get(self.first, 0)
        return runs.get(self.choice, 0) - sum(runs.get(each, 0) for each in self.written)


def _statements(tree: Node) -> list[Node]:
    return [child for node in tree.walk() if node.kind == "block" for child in node.children]


def _arms(routine: Declaration, choice: Node) -> list[Branch]:
    *parts, last = choice.children
    arms = [part for part in parts if type(part) is Node and part.kind in ("arm", "alternative")]
    starts = [block.children[0] for block in (*(each.children[-1] for each in arms), last) if block]
    places: list[tuple[int, int | None]] = [(each.line, id(each)) for each in starts]
    places += [(choice.line, None)] * (last is None and choice.kind == "if_statement")
    written = tuple(map(id, starts))
    return [
        Branch(Site(routine.name, routine.file, line), choice.line, id(choice), first, written)
        for line, first in places
    ]


def _choices(routine: Declaration, tree: Node) -> list[list[Branch]]:
    found = (each for each in _statements(tree) if each.kind in ("if_statement", "case_statement"))
    return [_arms(routine, each) for each in sorted(found, key=lambda each: each.line)]


class Coverage:
    def __init__(self, spec: Spec, names: Iterable[str] | None = None) -> None:
        """Covers the named definitions. With no names it covers, and so parses, the whole spec."""
        found = (
            each
            for name in (spec.declarations if names is None else names)
            for each in spec.declarations[name]
        )
        routines = {(each.file, each.start): each for each in found if each.kind in ROUTINES}
        self._trees = [(routines[place], routines[place].tree) for place in sorted(routines)]
        self._runs = Counter[int]()

    @property
    def branches(self) -> list[Branch]:
        return [branch for each in self._trees for arms in _choices(*each) for branch in arms]

    def observe(self, site: Site, code: Code, statement: Node) -> Code:
        runs, key = self._runs, id(statement)

        def counted(m: Machine) -> Any:
            runs[key] += 1
            return code(m)

        return counted

    def taken_out(self) -> dict[int, int]:
        """Gives the counts and clears them, so that a worker can send them to its parent."""
        runs = dict(self._runs)
        self._runs.clear()
        return runs

    def add(self, runs: Mapping[int, int]) -> None:
        self._runs.update(runs)

    def lcov(self, paths: Mapping[str, str]) -> str:
        """`paths` gives the name to write for each file of the spec."""
        files: dict[str, list[tuple[Declaration, Node]]] = {}
        for each in self._trees:
            files.setdefault(each[0].file, []).append(each)
        return "".join(f"{line}\n" for file in files for line in self._record(paths[file], files[file]))

    def _record(self, path: str, routines: list[tuple[Declaration, Node]]) -> Iterator[str]:
        names = Counter(each.name for each, _ in routines)
        functions: list[tuple[int, str, bool]] = []
        lines: dict[int, bool] = {}
        choices: list[list[Branch]] = []
        for each, tree in routines:
            statements = _statements(tree)
            name = each.name if names[each.name] == 1 else f"{each.name}@{each.line}"
            functions.append((each.line, name, any(self._runs[id(one)] for one in statements)))
            for one in statements:
                lines[one.line] = lines.get(one.line, False) or self._runs[id(one)] > 0
            choices += _choices(each, tree)
        branches = [
            (each.line, block, arm, int(each.count(self._runs) > 0) if self._runs[each.choice] else "-")
            for block, arms in enumerate(choices)
            for arm, each in enumerate(arms)
        ]
        yield f"SF:{path}"
        yield from (f"FN:{line},{name}" for line, name, _ in functions)
        yield from (f"FNDA:{int(hit)},{name}" for _, name, hit in functions)
        yield from (f"FNF:{len(functions)}", f"FNH:{sum(hit for *_, hit in functions)}")
        yield from (f"BRDA:{','.join(map(str, each))}" for each in branches)
        yield from (f"BRF:{len(branches)}", f"BRH:{sum(each[3] == 1 for each in branches)}")
        yield from (f"DA:{line},{int(lines[line])}" for line in sorted(lines))
        yield from (f"LF:{len(lines)}", f"LH:{sum(lines.values())}", "end_of_record")
