"""The predicates on a witness's way to an edit, written in terms of the instruction's operands and state.

Each local is replaced by the text that gave it its value. That ignores what was written meanwhile, so these
are only guesses, and the kernel checks any that is used.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple

from lark import Tree

from concrete.pto import profile
from concrete.pto.case import Case
from symbolic import effort
from symbolic.asl.edits import Part, kind_of, leaf, parsed
from symbolic.asl.index import Declaration
from symbolic.asl.operation import header
from symbolic.asl.tokens import WORD
from symbolic.asl.types import Label
from symbolic.terms.dag import Bits, Value
from tileproof.search.tracing import Step, TooLong, Trace, TracedRunner
from tileproof.search.trials import TracedPair
from tileproof.signoff.conditions.scope import Scope

_EXPRESSIONS = {"chain", "unary", "conditional", "literal", "name", "plain_call", "call", "field", "element"}
_EXPRESSIONS |= {"slice", "membership", "parenthesised"}
_COMPARISONS = {"==", "!=", "<", "<=", ">", ">="}
Texts = dict[str, str | None]  # of each local; None if it has no value that the operands can name


class Frame:
    """One call on the way to the edit."""

    def __init__(
        self, lifter: "Lifter", function: Declaration, given: Sequence[str | None], steps: list[Step]
    ):
        self._lifter, self.function, self._values = lifter, function, steps[-1].locals
        self.tree, signature = parsed(function), header(function)
        self.texts: Texts = {name: _literal(self._values.get(name)) for name in signature.widths}
        for name, text in zip(
            signature.arguments, [*given, *[None] * len(signature.arguments)], strict=False
        ):
            self._bind(name, text)

    def _bind(self, name: str, text: str | None) -> None:
        """What is the same for every word of the instruction is given by its value."""
        is_fixed = text and (re.match(rf"{profile.DECODER}\(", text) or not self._lifter.varies(text))
        self.texts[name] = (is_fixed and _literal(self._values.get(name))) or text

    def raw(self, part: Part) -> str:
        return " ".join(self.function.text[leaf(part, 0).start_pos : leaf(part, -1).end_pos].split())

    def text(self, *parts: Part) -> str | None:
        """Of neighbouring parts, with each local replaced."""
        source, at, found = self.function.text, leaf(parts[0], 0).start_pos, list[str | None]()
        for part, text in (each for whole in parts for each in self._replaced(whole)):
            found += [source[at : leaf(part, 0).start_pos], text and operand(text)]
            at = leaf(part, -1).end_pos
        whole = "".join(filter(None, [*found, source[at : leaf(parts[-1], -1).end_pos]]))
        whole = re.sub(r"(?<=\() ", "", " ".join(re.sub(r"//.*", "", whole).split()))
        return whole if None not in found and len(whole) <= effort.LONGEST_PREDICATE else None

    def _replaced(self, part: Part) -> Iterator[tuple[Part, str | None]]:
        if kind_of(part) == "name" and str(part.children[0]) in self.texts:
            yield part, self.texts[str(part.children[0])]
        elif kind_of(part) == "plain_call" and (
            field := self._lifter.field(part.children[0], self.arguments(part))
        ):
            yield part, field
        elif kind_of(part) == "conditional" and (truth := self._truth(part.children[1])) is not None:
            yield part, self.text(part.children[3 if truth else 5])
        elif isinstance(part, Tree):
            yield from (each for child in part.children for each in self._replaced(child))

    def _truth(self, test: Part) -> bool | None:
        """If the text alone says it, as it does of two labels."""
        text = self.text(test) or ""
        if (sides := re.fullmatch(r"(\w+) == (\w+)", text)) and self._lifter.are_labels(sides.groups()):
            return sides[1] == sides[2]
        return {"TRUE": True, "FALSE": False}.get(text)

    def arguments(self, call: Part) -> list[str | None]:
        return [self.text(each) for each in call.children[-2].children if isinstance(each, Tree)]

    def predicates(self, lines: set[int] | None) -> Iterator[str | None]:
        """Of the statements that start on these lines, or with None of all. It binds their locals too."""
        blocks = (each for each in self.tree.iter_subtrees() if each.data == "block")
        for each in sorted(
            (e for block in blocks for e in block.children), key=lambda e: leaf(e, 0).start_pos
        ):
            if lines is None or leaf(each, 0).line in lines:
                yield from self._tests(each)
                self._run(each)

    def _run(self, statement: Part) -> None:
        parts, of = statement.children, kind_of(statement)
        if of in ("declare_statement", "default_statement", "for_statement"):
            self.texts |= dict.fromkeys(WORD.findall(self.raw(parts[1])))
        if of == "declare_statement" and not isinstance(parts[1], Tree):
            self._bind(str(parts[1]), self.text(parts[-2]))
        elif of == "assign_statement" and self.raw(parts[0]) in self.texts:
            self.texts[self.raw(parts[0])] = self.text(parts[-2])

    def _tests(self, part: Part, is_test: bool = False) -> Iterator[str | None]:
        """The tests that a statement makes itself, and each side of their `&&` and `||`."""
        of, parts = kind_of(part), getattr(part, "children", [])
        if of == "case_statement":
            subject = self.text(parts[1])
            for arm in (each for each in parts if kind_of(each) == "alternative"):
                patterns = subject and self.text(arm.children[1])
                yield patterns and f"{operand(subject or '')} IN {{{patterns.strip('{}')}}}"
        cuts = [n for n, each in enumerate(parts) if of == "chain" and each in ("&&", "||")]
        for start, end in zip([-1, *cuts], [*cuts, len(parts)], strict=True) if cuts else ():
            yield self.text(*parts[start + 1 : end])
        if is_test or of == "membership" or (of == "chain" and _COMPARISONS.intersection(map(str, parts))):
            yield self.text(part)
        for n, each in enumerate(parts):
            if isinstance(each, Tree) and each.data != "block" and each.children:
                yield from self._tests(
                    each, (of, n) in (("arm", 0), ("conditional", 1), ("return_statement", 1))
                )


class Lifted(NamedTuple):
    predicates: list[str]
    unequal: list[str]
    """For each edited expression, that its old and its new value differ."""


class Lifter:
    def __init__(self, pair: TracedPair, scope: Scope) -> None:
        self._pair, self._scope, self._graph = pair, scope, pair.graph

    def varies(self, text: str) -> bool:
        words = set(WORD.findall(text))
        return bool(words & self._scope.names) or any(
            map(self._graph.uses, words & self._graph.mentions.keys())
        )

    def are_labels(self, words: Sequence[str]) -> bool:
        return self._pair.old.operations.original.labels.keys() >= {*words}

    def field(self, function: str, arguments: Sequence[str | None]) -> str | None:
        """What a call that decodes one field comes to, by the type that it gives."""
        named = re.fullmatch(profile.FIELD_LABEL, arguments[-1] or "") if len(arguments) == 3 else None
        declared = self._pair.old.operations.original.declarations.get(function)
        if not (named and declared and (field := self._scope.fields.get(name := named[1]))):
            return None
        result = header(declared[0]).result or ""
        if self._graph.uses(function):
            return f"{profile.READ_SOURCE}(UInt({name}))" if result == profile.WORD_TYPE else None
        if result == profile.WORD_TYPE:
            return f"{'Sign' if field.signedness == 'signed' else 'Zero'}Extend{{64}}({name})"
        if width := re.fullmatch(r"bits\((\d+)\)", result):
            return name if int(width[1]) == field.width else f"ZeroExtend{{{width[1]}}}({name})"
        return f"{name} == '1'" if result == "boolean" else f"UInt({name})"

    def of(self, case: Case) -> Lifted:
        found, unequal = list[str | None](), list[str | None]()
        for side, other in (self._pair.sides, self._pair.sides[::-1]):
            stack, given = _stack(side, case), [each.variable for each in self._scope.operation.parameters]
            arguments: Sequence[str | None] = given
            for steps, callee in zip(stack, [*stack[1:], None], strict=False):
                frame = Frame(self, _declaration(side, steps[0]), arguments, steps)
                found += frame.predicates({each.site.line for each in steps} if callee else None)
                if callee:
                    arguments = _passed(frame, steps[-1].site.line, callee[0].site.function)
                    continue
                found += islice(self._of_callees(side, frame, steps[-1]), effort.TESTS_OF_CALLEES)
                for twin in other.operations.spec.declarations.get(frame.function.name, ()):
                    theirs = Frame(self, twin, arguments, steps)
                    found += theirs.predicates(None)
                    for ours, others in _edited(frame, frame.tree, theirs, theirs.tree):
                        sides = sorted(filter(None, [frame.text(ours), theirs.text(others)]))
                        unequal += [" != ".join(map(operand, sides))] * (len(sides) == 2)
                        found += (*_top_bits(frame, ours), *_top_bits(theirs, others))
        return Lifted(*([e for e in dict.fromkeys(own) if e and self.varies(e)] for own in (found, unequal)))

    def _of_callees(self, side: TracedRunner, edited: Frame, step: Step) -> Iterator[str]:
        """The tests one and two calls below an edited function, whose outcome it may depend on."""
        frames, blank = [edited], [step._replace(locals={})]
        for _ in range(2):
            frames = [
                Frame(self, callee, frame.arguments(call), blank)
                for frame in frames
                for call in frame.tree.find_data("plain_call")
                for callee in side.operations.spec.declarations.get(call.children[0], ())[:1]
                if callee.kind == "func" and len(callee.text) < effort.LONGEST_CALLEE
            ][: effort.TESTS_OF_CALLEES]
            yield from filter(None, [each for frame in frames for each in frame.predicates(None)])


def _stack(side: TracedRunner, case: Case) -> list[list[Step]]:
    """What each open call has run when the case first gets to an edit. Empty if it does not."""
    trace, stack = Trace(effort.FOR_A_SOLVED_CASE, keeps_steps=True), list[list[Step]]()
    with suppress(TooLong):
        side.traced(case, trace)
    for step in trace.kept if trace.edited else ():
        while stack and (stack[-1][0].depth > step.depth or _is_sibling(stack[-1][0], step)):
            stack.pop()
        if not stack or stack[-1][0].depth < step.depth:
            stack.append([])
        stack[-1].append(step)
    return stack


def _is_sibling(first: Step, step: Step) -> bool:
    return first.depth == step.depth and first.site.function != step.site.function


def _declaration(side: TracedRunner, step: Step) -> Declaration:
    own = side.operations.spec.declarations[step.site.function]
    return max(
        (e for e in own if e.file == step.site.file and e.line <= step.site.line), key=lambda e: e.line
    )


def _passed(frame: Frame, line: int, callee: str) -> list[str | None]:
    calls = (each for each in frame.tree.iter_subtrees() if each.data in ("plain_call", "call"))
    later = [each for each in calls if each.children[0] == callee and leaf(each, 0).line >= line]
    return frame.arguments(min(later, key=lambda each: leaf(each, 0).line)) if later else []


def _edited(ours: Frame, a: Part, theirs: Frame, b: Part) -> Iterator[tuple[Part, Part]]:
    """The expressions that stand in one place and are spelt differently, the outer ones first."""
    if not (isinstance(a, Tree) and isinstance(b, Tree) and a.children and b.children):
        return
    if kind_of(a) in _EXPRESSIONS and kind_of(b) in _EXPRESSIONS:
        yield a, b
    parts = [[e for e in each.children if getattr(e, "children", True)] for each in (a, b)]
    matcher = SequenceMatcher(
        None, list(map(ours.raw, parts[0])), list(map(theirs.raw, parts[1])), autojunk=False
    )
    for how, i, j, k, m in matcher.get_opcodes():
        for pair in zip(parts[0][i:j], parts[1][k:m], strict=False) if how == "replace" else ():
            yield from _edited(ours, pair[0], theirs, pair[1])


def _top_bits(frame: Frame, part: Part) -> Iterator[str | None]:
    """An extension or a wider slice differs by the highest bit that is taken."""
    for each in part.find_data("slice"):
        whole, highest = (
            frame.text(each.children[0]),
            re.fullmatch(r"\[(\d+):\d+\]", frame.raw(each.children[1])),
        )
        yield whole and highest and f"{whole}[{highest[1]}] == '1'"


def operand(text: str) -> str:
    """In parentheses, unless it can do without."""
    outer = text
    while (less := re.sub(r"\([^()]*\)|\[[^][]*\]|\{[^{}]*\}", "", outer)) != outer:
        outer = less
    return text if re.fullmatch(r"[\w.']*", outer) else f"({text})"


def _literal(value: Value) -> str | None:
    if isinstance(value, Label | bool):
        return value.name if isinstance(value, Label) else str(value).upper()
    if isinstance(value, Bits):
        return f"'{value.value:0{value.width}b}'" if 0 < value.width <= 8 else None
    return str(value) if isinstance(value, int) else None
