"""A spec with its decoder's results numbered as another revision numbers them.

An added operation moves the number that stands for "none", and perhaps the others too. Nearly all code only
hands such a number on, or compares it with another or with "none", and so behaves alike under any one-to-one
numbering. This checks that. The few functions that look at a number get it translated back first.

So the result behaves as the spec does, in every run in which the decoder gives no number outside the map.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

from symbolic.asl.effects import PRINTING
from symbolic.asl.index import Declaration
from symbolic.asl.parser import Node, parse
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import code_only
from symbolic.terms.dag import Unsupported

REAL_DECODER, _TO_NEW, _TO_OLD = "DecoderAsWritten", "NumberAsWritten", "NumberAsBefore"
_BINDERS = ("for_statement", "default_statement", "declare_statement", "unpacked", "catcher")


class Numbering:
    """The numbers run from 0 to the constant `count`, which stands for none. Raises Unsupported otherwise."""

    def __init__(self, spec: Spec, decoder: str) -> None:
        self._spec, [self._decoder, *overloads] = spec, spec.declarations[decoder]
        written = self._decoder.header.children[4]
        self._alias = str(written.children[0]) if written and written.kind == "named_type" else None
        written = spec.declarations[self._alias][0].tree.children[1] if self._alias else written
        names = [str(each.children[0]) for each in (written.walk() if written else ()) if each.kind == "name"]
        _require(not overloads and len(names) == 1)
        self.count = names[0]
        plain = f"func f(a: integer {{0..{self.count}}}, b: integer {{0..{self.count} - 1}})"
        self._types = [_shape(each.children[1]) for each in parse(plain, "", 1, "header").children[2].nodes()]
        _require(_shape(written) == self._types[0] and spec.declarations[self.count][0].kind == "constant")
        self._words = {self.count, self._alias or self.count}
        self._signatures = {
            each.name: (formals, self._is_type(each.header.children[4]))
            for each in self._mentioning(self._words)
            for formals in [[self._is_type(typed.children[1]) for typed in each.header.children[2].nodes()]]
            if any(formals) or self._is_type(each.header.children[4])
        }
        self.tables = [
            each
            for each in self._mentioning({*self._words, *self._signatures})
            if each is not self._decoder and not self._is_blind(each)
        ]
        """The functions that look at a number. Like the decoder, they may hand none on."""
        for each in (self._decoder, *self.tables):
            body = {*re.findall(r"\w+", code_only(each.text[len(each.header_text) :]))}
            _require(body.isdisjoint([*self._signatures, *PRINTING, *self._words - {self.count}]))
            _require(each is self._decoder or not self._is_type(each.header.children[4]))

    def _mentioning(self, words: Iterable[str]) -> list[Declaration]:
        names = {name for word in words for name in self._spec.mentioning(word)} - self._words
        found = [self._spec.declarations[name] for name in sorted(names)]
        _require(all(len(each) == 1 and each[0].kind == "func" for each in found))
        return [each[0] for each in found]

    def _is_type(self, node: Node | None) -> bool:
        return bool(node) and _shape(node) in (*self._types, ("named_type", self._alias))

    def _is_blind(self, function: Declaration) -> bool:
        header, block = function.tree.children
        _, widths, formals, _, result, limit = header.children
        numbers = {str(name) for name, of in (e.children for e in formals.nodes()) if self._is_type(of)}
        for of in (widths, result, limit, *(each.children[1] for each in formals.nodes())):
            _require(not of or self._is_type(of) or self._words.isdisjoint(_leaves(of)))
            _require(not of or numbers.isdisjoint(_leaves(of)))

        def is_number(node: Node) -> bool:
            """Raises Unsupported if a number is put to any other use, or anything else is used as one."""
            kind, parts = node.kind, node.children
            if kind == "name":
                return parts[0] in numbers or parts[0] == self.count
            if kind == "parenthesised":
                return is_number(parts[0])
            if kind == "call" and parts[0] in self._signatures:
                takes, gives = self._signatures[parts[0]]
                _require(not parts[1] and parts[2] and list(map(is_number, parts[2].nodes())) == takes)
                return gives
            if kind == "conversion" and self._is_type(parts[-1]):
                _require(is_number(parts[0]))
                return True
            if kind == "binary" and len(parts) == 3 and parts[1] in ("==", "!="):
                _require(is_number(parts[0]) == is_number(parts[2]))
            elif kind == "return_statement" and parts[1]:
                _require(is_number(parts[1]) == self._is_type(result))
            elif kind == "declare_statement" and is_number(parts[3]):
                _require(isinstance(parts[1], str) and (not parts[2] or self._is_type(parts[2])))
                numbers.add(parts[1])
            else:
                _require(not self._is_type(node) and not any(map(is_number, node.nodes())))
                _require(kind not in _BINDERS or numbers.isdisjoint(e for e in parts if isinstance(e, str)))
            return False

        try:
            return not is_number(block)
        except Unsupported:
            return False

    def renumbered(self, new_of: Mapping[int, int], count: int) -> Spec:
        """`new_of` has this spec's number for each of the other's, "none" last. `count` is its own "none"."""
        none, spec = len(new_of) - 1, self._spec
        _require(sorted(new_of) == list(range(none + 1)) and new_of[none] == count)
        _require(len({*new_of.values()} & {*range(count + 1)}) == len(new_of))
        _require(spec.declarations.keys().isdisjoint([REAL_DECODER, _TO_NEW, _TO_OLD]))

        def as_written(text: str) -> str:
            return re.sub(rf"\b{self.count}\b", str(count), text)

        texts = {spec.declarations[self.count][0]: f"constant {self.count} = {none};"}
        for table in self.tables:
            head, body, lets = code_only(table.header_text), table.text[len(table.header_text) :], ""
            for name, of in (each.children for each in table.header.children[2].nodes()):
                if self._is_type(of):
                    _require(f"given_{name}" not in table.words)
                    head = re.sub(rf"\b{name}(?=\s*:)", f"given_{name}", head)
                    most = count - (_shape(of) == self._types[1])
                    lets += f" let {name} = {_TO_NEW}(given_{name}) as integer {{0..{most}}};"
            texts[table] = f"{head}begin{lets}{as_written(body.removeprefix('begin'))}"
        decoder, head = self._decoder, code_only(self._decoder.header_text)
        given = ", ".join(each.children[0] for each in decoder.header.children[2].nodes())
        real = head.partition("=>")[0].replace(decoder.name, REAL_DECODER, 1)
        texts[decoder] = f"{head}begin return {_TO_OLD}({REAL_DECODER}({given})); end;"
        added = [
            f"{real} => integer {{0..{count}}} {as_written(decoder.text[len(decoder.header_text) :])}",
            _translation(_TO_NEW, new_of, count),
            _translation(
                _TO_OLD, dict.fromkeys(range(count), none) | {b: a for a, b in new_of.items()}, none
            ),
        ]
        return rewritten(spec, texts).with_source("<numbering>", "\n".join(added))


def rewritten(spec: Spec, texts: Mapping[Declaration, str]) -> Spec:
    """With these texts for some declarations. What comes after one stays on its line."""
    for file in {each.file for each in texts}:
        source = spec.sources[file]
        for each in sorted((each for each in texts if each.file == file), key=lambda each: -each.start):
            padding = "\n" * (each.text.count("\n") - texts[each].count("\n"))
            source = source[: each.start] + texts[each] + padding + source[each.start + len(each.text) :]
        spec = spec.with_source(file, source)
    return spec


def _translation(name: str, table: Mapping[int, int], most: int) -> str:
    """A function that gives the table's entries, with one test for each run of numbers that move alike."""
    runs = [(shift, list(own)[-1]) for shift, own in groupby(sorted(table), lambda n: table[n] - n)]
    shifts = "".join(f"if n <= {last} then {shift} else " for shift, last in runs[:-1]) + str(runs[-1][0])
    given, of = (f"integer {{0..{each}}}" for each in (max(table), most))
    return f"pure func {name}(n: {given}) => {of} begin return (n + ({shifts})) as {of}; end;"


def _shape(node: Any) -> Any:
    return (node.kind, *map(_shape, node.children)) if isinstance(node, Node) else node


def _leaves(node: Node) -> set[str]:
    return {each for part in node.walk() for each in part.children if isinstance(each, str)}


def _require(holds: object) -> None:
    if not holds:
        raise Unsupported("the spec depends on how its decoder numbers the operations")
