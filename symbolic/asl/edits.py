"""Small mechanical edits to the text of an ASL function, for mutation testing.

Assertions, types, widths, slices and loop limits are left alone: an edit there changes what is checked or
what type-checks, not what the function does. An edit may still give a text that is not valid ASL.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

from lark import Lark, Token, Tree

from symbolic.asl.index import Declaration
from symbolic.asl.parser import PRECEDENCE, build_parser, tokens
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import TOKEN

OPERATOR, CONSTANT, BOUND, SWAP, DROP, MOVE = "operator", "constant", "bound", "swap", "drop", "move"

_EXCHANGED = ["+ -", "< <=", "> >=", "== !=", "&& ||", "AND OR", "<< >>", "DIVRM MOD"]
_OTHER_OPERATOR = {a: b for pair in map(str.split, _EXCHANGED) for a, b in (pair, pair[::-1])}
_OTHER_OPERATOR |= {"*": "+", "DIV": "*", "XOR": "OR"}
_ORDERED = frozenset(["-", "<", "<=", ">", ">=", "DIV", "DIVRM", "MOD", "<<", ">>", "::"])
_LEFT_ALONE = frozenset(["assert_statement", "conversion", "slices", "patterns", "arbitrary"])
_EFFECTS = frozenset(["assign_statement", "call_statement", "if_statement", "for_statement"])
_LONGEST_QUOTE = 60

Part = Any  # a lark tree or token


class Edit(NamedTuple):
    kind: str
    says: str
    function: str
    file: str
    line: int
    statement: range  # the lines of the innermost statement around it
    start: int  # offsets in the file
    end: int
    text: str

    def applied_to(self, spec: Spec) -> Spec:
        source = spec.sources[self.file]
        return spec.with_source(self.file, source[: self.start] + self.text + source[self.end :])


def edits(spec: Spec, function: Declaration) -> list[Edit]:
    _ = function.tree  # a syntax error gets its usual message
    return list(_Editor(spec, function).all()) if function.kind == "func" else []


@cache
def _parser() -> Lark:
    return build_parser(keep_all_tokens=True, maybe_placeholders=False)


@lru_cache(maxsize=1024)
def parsed(function: Declaration) -> Part:
    """A tree with punctuation and offsets, which the executor's trees leave out for speed."""
    parser = _parser().parse_interactive(start="declaration")
    spans = (m.span() for m in TOKEN.finditer(function.text) if not m[0].startswith(("\n", "//", "/*")))
    for token in tokens(function.text, function.line):
        start, end = next(spans)
        end = next(spans)[1] if token == "]]" else end
        parser.feed_token(Token(token.type, str(token), start, token.line, end_pos=end))
    return parser.feed_token(Token("$END", ""))


def leaf(part: Part, side: int) -> Part:
    while isinstance(part, Tree):
        part = [child for child in part.children if not isinstance(child, Tree) or child.children][side]
    return part


def kind_of(part: Part) -> str:
    return str(part.data) if isinstance(part, Tree) else ""


def _split(chain: Sequence[Part], at: Sequence[int]) -> list[Sequence[Part]]:
    return [chain[start + 1 : end] for start, end in pairwise([-1, *at, len(chain)])]


class _Editor:
    """Lists the edits of one function. A `run` is neighbouring parts of its tree, with the text between."""

    def __init__(self, spec: Spec, function: Declaration) -> None:
        self._spec, self._function, self._tree = spec, function, parsed(function)
        self._statement = range(0)
        returned = (node.children[1] for node in self._tree.find_data("return_statement"))
        self._returned = sorted({str(each.children[0]) for each in returned if kind_of(each) == "literal"})

    def all(self) -> Iterator[Edit]:
        return self._within(self._tree.children[2])

    def _text(self, run: Sequence[Part]) -> str:
        return self._function.text[leaf(run[0], 0).start_pos : leaf(run[-1], -1).end_pos]

    def _quote(self, *run: Part) -> str:
        text = " ".join(self._text(run).split())
        return f"`{text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + '...'}`"

    def _between(self, left: Part, right: Part) -> str:
        return self._function.text[leaf(left, -1).end_pos : leaf(right, 0).start_pos]

    def _edit(self, kind: str, says: str, run: Sequence[Part], text: str, at: Part = None) -> Edit:
        function, first, last = self._function, leaf(run[0], 0), leaf(run[-1], -1)
        span = function.start + first.start_pos, function.start + last.end_pos
        text += "\n" * (self._text(run).count("\n") - text.count("\n"))  # later lines keep their numbers
        return Edit(
            kind, says, function.name, function.file, (at or first).line, self._statement, *span, text
        )

    def _within(self, node: Part) -> Iterator[Edit]:
        kind = kind_of(node)
        if not kind or kind in _LEFT_ALONE or kind.endswith("_type"):
            return
        parts = node.children
        if kind == "block":
            yield from self._block(parts)
        elif kind == "for_statement":
            for bound, change in ((parts[3], "+ 1"), (parts[5], "- 1"), (parts[5], "+ 1")):
                says = f"put `{change}` on the loop bound {self._quote(bound)}"
                yield self._edit(BOUND, says, [bound], f"({self._text([bound])}) {change}")
            yield from self._within(next(part for part in parts if kind_of(part) == "block"))
        elif kind in ("literal", "name"):
            yield from self._constant(node, self._other_constant(str(parts[0])))
        elif kind == "return_statement" and kind_of(parts[1]) == "literal" and len(self._returned) > 1:
            # A look-up table's result type is often narrow, so use another of its results and not n + 1.
            position = self._returned.index(str(parts[1].children[0]))
            yield from self._constant(parts[1], self._returned[position - 1])
        else:
            if kind == "chain":
                yield from self._operators(parts)
            if kind in ("call", "plain_call") and parts[-1] == ")":
                yield from self._arguments(parts[0], parts[-2].children[::2])
            for before, part in pairwise([None, *parts]):
                if before != "looplimit" and not (kind == "call" and before == "{"):
                    yield from self._within(part)

    def _block(self, statements: Sequence[Part]) -> Iterator[Edit]:
        around = self._statement
        for statement, following in zip_longest(statements, statements[1:]):
            self._statement = range(leaf(statement, 0).line, leaf(statement, -1).line + 1)
            if kind_of(statement) in _EFFECTS or (
                len(statement.children) == 2 and statement.children[0] == "return"
            ):
                returns_a_value = any(len(n.children) > 2 for n in statement.find_data("return_statement"))
                if not returns_a_value or following is not None:
                    yield self._edit(DROP, f"drop {self._quote(statement)}", [statement], "pass;")
            if {kind_of(statement), kind_of(following)} <= _EFFECTS:
                text = self._text([following]) + self._between(statement, following) + self._text([statement])
                says = f"move {self._quote(statement)} after the next statement"
                yield self._edit(MOVE, says, [statement, following], text)
            yield from self._within(statement)
        self._statement = around

    def _other_constant(self, text: str) -> str | None:
        if text in self._spec.labels:
            labels = self._spec.labels[text].labels
            return labels[labels.index(text) - 1]
        if text.isdigit() or text.startswith("0x"):
            return str(int(text) + 1) if text.isdigit() else hex(int(text.replace("_", ""), 16) + 1)
        if text.endswith(("0'", "1'")):
            return f"{text[:-2]}{1 - int(text[-2])}'"
        return {"TRUE": "FALSE", "FALSE": "TRUE"}.get(text)

    def _constant(self, node: Part, other: str | None) -> Iterator[Edit]:
        if other and other != node.children[0]:
            yield self._edit(CONSTANT, f"change {self._quote(node)} to `{other}`", [node], other)

    def _operators(self, chain: Sequence[Part]) -> Iterator[Edit]:
        """The chain is flat, so it is split at its loosest operators first. `as` is the loosest of all."""
        if conversions := [n for n, part in enumerate(chain) if kind_of(part) == "conversion"]:
            yield from self._operators(chain[: conversions[0]])
            return
        levels = {n: PRECEDENCE[chain[n]] for n in range(1, len(chain), 2)}
        loosest = [n for n, level in levels.items() if level == min(levels.values())]
        operands = _split(chain, loosest)
        for n, (left, right) in zip(loosest, pairwise(operands), strict=True):
            operator, both = chain[n], [*left, chain[n], *right]
            gaps = self._between(left[-1], operator), self._between(operator, right[0])
            a, b = self._text(left), self._text(right)
            if other := _OTHER_OPERATOR.get(operator):
                says = f"change `{operator}` to `{other}` before {self._quote(*right)}"
                yield self._edit(OPERATOR, says, both, f"({a}{other.join(gaps)}{b})", operator)
            if operator in _ORDERED and a != b:
                says = f"swap the operands of {self._quote(*both)}"
                yield self._edit(SWAP, says, both, f"({b}{operator.join(gaps)}{a})", operator)
        for operand in operands if loosest else ():
            yield from self._operators(operand)

    def _arguments(self, callee: Token, arguments: Sequence[Part]) -> Iterator[Edit]:
        """Swaps neighbouring arguments of a call, where the callee declares the same type for both."""
        for overload in self._spec.declarations.get(callee, ()):
            header = parsed(overload).children[0] if overload.kind == "func" else Tree("", [])
            formals = [
                typed.children[2]
                for each in header.find_data("arguments")
                for typed in each.children[1::2]
                if kind_of(typed)
            ]
            if len(formals) != len(arguments):
                continue
            for (first, second), types in zip(pairwise(arguments), pairwise(formals), strict=True):
                a, b = self._text([first]), self._text([second])
                if types[0] == types[1] and a != b:
                    says = f"swap the arguments {self._quote(first, second)} of {callee}"
                    yield self._edit(SWAP, says, [first, second], b + self._between(first, second) + a)
            return
