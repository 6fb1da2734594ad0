"""Which functions, statements and branches of a spec some runs have come to, as an LCOV tracefile.

A branch is an arm of an `if` or a `case`; an `if` with no `else` has one more. Each count is 1 or 0, since
the executor remembers the results of pure functions and would count too few of their calls.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from symbolic.asl.index import ROUTINES, Declaration
from symbolic.asl.machine import Code, Machine
from symbolic.asl.parser import Node
from symbolic.asl.spec import Spec
from symbolic.running.run import Site


class Coverage:
    def __init__(self, spec: Spec) -> None:
        """This parses the whole spec. Forked workers share the trees, so a statement goes by its identity."""
        found = (each for declared in spec.declarations.values() for each in declared)
        routines = {(each.file, each.start): each for each in found if each.kind in ROUTINES}
        self._trees = [(routines[place], routines[place].tree) for place in sorted(routines)]
        self._runs = Counter[int]()

    def observe(self, site: Site, code: Code, statement: Node) -> Code:
        runs, key = self._runs, id(statement)

        def counted(m: Machine) -> Any:
            runs[key] += 1
            return code(m)

        return counted

    def taken_out(self) -> dict[int, int]:
        """What was counted since the last call, for a worker to hand over."""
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
        choices: list[Node] = []
        for each, tree in routines:
            statements = [child for node in tree.walk() if node.kind == "block" for child in node.children]
            name = each.name if names[each.name] == 1 else f"{each.name}@{each.line}"
            functions.append((each.line, name, any(self._runs[id(one)] for one in statements)))
            for one in statements:
                lines[one.line] = lines.get(one.line, False) or self._runs[id(one)] > 0
            choices += (one for one in statements if one.kind in ("if_statement", "case_statement"))
        branches = [
            (choice.line, block, arm, int(runs > 0) if self._runs[id(choice)] else "-")
            for block, choice in enumerate(sorted(choices, key=lambda each: each.line))
            for arm, runs in enumerate(self._arms(choice))
        ]
        yield f"SF:{path}"
        yield from (f"FN:{line},{name}" for line, name, _ in functions)
        yield from (f"FNDA:{int(hit)},{name}" for _, name, hit in functions)
        yield from (f"FNF:{len(functions)}", f"FNH:{sum(hit for *_, hit in functions)}")
        yield from (f"BRDA:{','.join(map(str, each))}" for each in branches)
        yield from (f"BRF:{len(branches)}", f"BRH:{sum(each[3] == 1 for each in branches)}")
        yield from (f"DA:{line},{int(lines[line])}" for line in sorted(lines))
        yield from (f"LF:{len(lines)}", f"LH:{sum(lines.values())}", "end_of_record")

    def _arms(self, choice: Node) -> list[int]:
        *parts, last = choice.children
        arms = [part for part in parts if type(part) is Node and part.kind in ("arm", "alternative")]
        runs = [
            self._runs[id(block.children[0])] for block in (*(a.children[-1] for a in arms), last) if block
        ]
        has_silent_else = last is None and choice.kind == "if_statement"
        return [*runs, self._runs[id(choice)] - sum(runs)] if has_silent_else else runs
