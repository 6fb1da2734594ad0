"""Where in its text a revision was edited, and which numbers and words are there. It only guides a search."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from difflib import SequenceMatcher

from symbolic.asl.index import ROUTINES, Declaration
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import TOKEN, WORD

_NEAR = 2  # lines
_NUMBER = re.compile(r"(0x[0-9a-fA-F_]+|\d[\d_]*)|'([01 ]+)'")
_ARMS = ("elsif", "else", "when", "otherwise")


class Edits:
    """What sets `spec` apart from `other`, within the `suspects`."""

    def __init__(self, spec: Spec, other: Spec, suspects: Collection[str]) -> None:
        self.spec = spec
        self._lines: dict[str, dict[Declaration, set[int]]] = {}
        self._statements: dict[str, set[tuple[str, int]]] = {}
        self.changed_tokens: list[str] = []
        self.near_tokens: list[str] = []
        values = {name for name in suspects for each in spec.declarations.get(name, ()) if _is_value(each)}
        for name in sorted(suspects):
            theirs = [token for each in other.declarations.get(name, ()) for token, _ in _tokens(each)]
            self._compare(spec.declarations.get(name, ()), theirs)
        # A changed constant, type or global is an edit of each statement that names it.
        for each in (each for found in spec.declarations.values() for each in found) if values else ():
            if each.kind in ROUTINES and not values.isdisjoint(each.words):
                self._mark(each, {line for token, line in _tokens(each) if token in values})

    def _compare(self, declarations: Iterable[Declaration], theirs: list[str]) -> None:
        ours = [(token, line, each) for each in declarations for token, line in _tokens(each)]
        marked: dict[Declaration, set[int]] = {}
        for start, end in _unmatched([token for token, _, _ in ours], theirs):
            self.changed_tokens += [token for token, _, _ in ours[start:end]]
            # What only the other revision has lies between two of these tokens.
            for _, line, each in ours[start:end] or ours[max(start - 1, 0) : start + 1]:
                marked.setdefault(each, set()).add(line)
        for each, lines in marked.items():
            self._mark(each, lines)

    def _mark(self, declaration: Declaration, lines: set[int]) -> None:
        near = {line + offset for line in lines for offset in range(-_NEAR, _NEAR + 1)}
        self.near_tokens += [token for token, line in _tokens(declaration) if line in near]
        if declaration.kind in ROUTINES:
            self._lines.setdefault(declaration.name, {}).setdefault(declaration, set()).update(lines)

    @property
    def functions(self) -> Collection[str]:
        return self._lines.keys()

    def statements(self, function: str) -> set[tuple[str, int]]:
        """The file and the first line of each edited statement of a function."""
        if function not in self._statements:
            marked = self._lines.get(function, {}).items()
            self._statements[function] = {
                (each.file, start) for each, lines in marked for start in _statements_at(each, lines)
            }
        return self._statements[function]

    def numbers(self, tokens: Iterable[str]) -> Iterator[int]:
        """The literals among some tokens, and those of the constants that they name."""
        for token in dict.fromkeys(tokens):
            named = [each for each in self.spec.declarations.get(token, ()) if each.kind == "constant"]
            for text in [token, *(text for each in named for text, _ in _tokens(each))]:
                if match := _NUMBER.fullmatch(text):
                    digits = (match[1] or match[2]).replace("_", "").replace(" ", "")
                    if digits not in ("", "0x"):
                        yield int(digits, 2 if match[2] else 16 if digits.startswith("0x") else 10)

    @property
    def words(self) -> list[str]:
        """The names of the edited functions, and those in and near the edits."""
        return [*self.functions, *(token for token in self.near_tokens if WORD.fullmatch(token))]

    @property
    def files(self) -> set[str]:
        return {each.file for marked in self._lines.values() for each in marked}


def _is_value(declaration: Declaration) -> bool:
    return declaration.kind not in ROUTINES


def _tokens(declaration: Declaration) -> Iterator[tuple[str, int]]:
    line = declaration.line
    for token in TOKEN.findall(declaration.text):
        if not token.startswith(("\n", "//", "/*")):
            yield token, line
        line += token.count("\n")


def _unmatched(ours: list[str], theirs: list[str]) -> Iterator[tuple[int, int]]:
    """Stretches of `ours` that differ. They are matched statement by statement first, which is quicker."""
    pieces = [_pieces(ours), _pieces(theirs)]
    offsets = [[0], [0]]
    for side, found in zip(offsets, pieces, strict=True):
        for piece in found:
            side.append(side[-1] + len(piece))
    for tag, a, b, c, d in SequenceMatcher(None, pieces[0], pieces[1]).get_opcodes():
        start, end = offsets[0][a], offsets[0][b]
        if tag != "equal":
            inner = SequenceMatcher(None, ours[start:end], theirs[offsets[1][c] : offsets[1][d]])
            yield from ((start + i, start + j) for how, i, j, _, _ in inner.get_opcodes() if how != "equal")


def _pieces(tokens: list[str]) -> list[tuple[str, ...]]:
    ends = [n + 1 for n, token in enumerate(tokens) if token == ";" or n + 1 == len(tokens)]
    return [tuple(tokens[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


def _statements_at(declaration: Declaration, lines: set[int]) -> Iterator[int]:
    blocks = (node for node in declaration.tree.walk() if node.kind == "block")
    starts = sorted({statement.line for block in blocks for statement in block.children})
    text = declaration.text.split("\n")
    for line in lines:
        before, after = [n for n in starts if n <= line], [n for n in starts if n >= line]
        # The test of an arm starts no statement, so it goes with the first one that it guards.
        opens = not before or text[line - declaration.line].lstrip().startswith(_ARMS)
        yield from after[:1] if opens else before[-1:]
