"""Write a quantifier-free formula as SMT-LIB: over bit-vectors, or over integers where one has no bound.

An integer becomes a bit-vector that is wide enough for its whole interval, so nothing overflows. Names are
numbered as they occur, so the text depends on the formula alone.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import groupby

from symbolic.terms import ops
from symbolic.terms.bits import WIDEST
from symbolic.terms.dag import (
    BOOL,
    HUGE,
    INT,
    Bits,
    Bool,
    Int,
    Term,
    Unsupported,
    Value,
    interval,
    is_bounded,
    subterms,
)

_ARITHMETIC = ("bvadd", "bvsub", "bvmul")


def _width(lo: int, hi: int) -> int:
    """The bits that hold every integer of lo..hi: in two's complement if any is negative."""
    return max(hi.bit_length(), 1) if lo >= 0 else max(max(hi, 0).bit_length(), (-lo - 1).bit_length()) + 1


def _literal(value: int, width: int) -> str:
    return f"(_ bv{value % (1 << width)} {width})"


def _nests_arithmetic(term: Term) -> bool:
    return term.op in _ARITHMETIC and any(type(each) is Term and each.op in _ARITHMETIC for each in term.args)


class Script:
    """A query, one command to a line. `wanted` maps each name whose value is asked for to its term."""

    def __init__(self, formula: Bool, wanted: Iterable[Value] = ()) -> None:
        asked = [term for term in wanted if type(term) is Term]
        terms = list(subterms([formula, *asked]))
        self.formula = formula
        self.nests_arithmetic = any(map(_nests_arithmetic, terms))
        """Whether it may pay a solver to regroup sums and products. Integer ones have one form already."""
        self.names: dict[Term, str] = {}
        self._lines: list[str] = []
        self._declare_functions(terms)
        for term in terms:
            if term.sort.kind != "array":
                self._define(term)
        self._lines.append(f"(assert {self.name(formula)})")
        self.wanted = {self.names[t]: t for t in terms if t.op == "var" and t in self.names}
        for number, term in enumerate(t for t in asked if t.op != "var"):
            self._lines.append(f"(declare-fun w{number} () {self.sort(term)})")
            self._lines.append(f"(assert (= w{number} {self.name(term)}))")
            self.wanted[f"w{number}"] = term
        self.text = "\n".join(self._lines)

    @property
    def logic(self) -> str:
        return "QF_UFBV"

    def decode(self, term: Term, raw: int) -> Value:
        if term.sort is BOOL:
            return bool(raw)
        if term.sort is not INT:
            return Bits(term.width, raw)
        width = _width(term.lo, term.hi)
        return raw - (1 << width) if term.lo < 0 and raw >> width - 1 else raw

    def _declare_functions(self, terms: list[Term]) -> None:
        calls: dict[int, list[Term]] = {}
        for term in terms:
            if term.op in ("call", "select"):
                calls.setdefault(id(term.args[0]), []).append(term)
        # Each integer parameter is wide enough for every argument, so that no two arguments collapse.
        self._functions: dict[int, tuple[str, list[tuple[int, int] | None]]] = {}
        for key, uses in calls.items():
            ranges: list[tuple[int, int] | None] = []
            sorts = []
            for column in zip(*(use.args[1:] for use in uses), strict=True):
                number = type(column[0]) is int or getattr(column[0], "sort", None) is INT
                ends = [end for argument in column for end in interval(argument)] if number else []
                ranges.append((min(ends), max(ends)) if number else None)
                sorts.append(self.integer_sort(min(ends), max(ends)) if number else self.sort(column[0]))
            self._functions[key] = (f"f{len(self._functions)}", ranges)
            self._lines.append(
                f"(declare-fun {self._functions[key][0]} ({' '.join(sorts)}) {self.sort(uses[0])})"
            )

    def _define(self, term: Term) -> None:
        name = f"t{len(self.names)}"
        if term.op == "var":
            self._lines.append(f"(declare-fun {name} () {self.sort(term)})")
        else:
            self._lines.append(f"(define-fun {name} () {self.sort(term)} {self._expression(term)})")
        self.names[term] = name
        if term.sort is INT and term.op in ("var", "call"):
            below = self.less(term, term.lo) if term.lo > -HUGE else "false"
            above = self.less(term.hi, term) if term.hi < HUGE else "false"
            self._lines.append(f"(assert (not (or {below} {above})))")

    def sort(self, value: Value) -> str:
        if type(value) is bool or getattr(value, "sort", None) is BOOL:
            return "Bool"
        return self.integer_sort(value.lo, value.hi) if not value.width else f"(_ BitVec {value.width})"

    def integer_sort(self, lo: int, hi: int) -> str:
        return f"(_ BitVec {_width(lo, hi)})"

    def name(self, value: Value) -> str:
        if type(value) is Term:
            return self.names[value]
        return str(value).lower() if type(value) is bool else _literal(value.value, value.width)

    def number(self, value: Int, width: int) -> str:
        """The low `width` bits of an integer."""
        if type(value) is not Term:
            return _literal(value, width)
        own, name = _width(value.lo, value.hi), self.names[value]
        if own >= width:
            return name if own == width else f"((_ extract {width - 1} 0) {name})"
        return f"((_ {'sign' if value.lo < 0 else 'zero'}_extend {width - own}) {name})"

    def low_bits(self, value: Int, width: int) -> str:
        return self.number(value, width)

    def unsigned(self, word: Term) -> str:
        return self.name(word)

    def _common(self, *numbers: Int) -> tuple[int, bool]:
        ends = [end for number in numbers for end in interval(number)]
        return _width(min(ends), max(ends)), min(ends) < 0

    def less(self, a: Int, b: Int) -> str:
        width, signed = self._common(a, b)
        return f"({'bvslt' if signed else 'bvult'} {self.number(a, width)} {self.number(b, width)})"

    def _scalar(self, value: Value, like: Term) -> str:
        return self.number(value, _width(like.lo, like.hi)) if like.sort is INT else self.name(value)

    def _cases(self, table: Term, arm: Sequence[str]) -> str:
        """The arm for each entry of a table, by comparing its key where the arm changes."""
        runs = [(text, len(list(same))) for text, same in groupby(arm)]
        text, position = runs[-1][0], table.args[1] + len(arm) - runs[-1][1]
        for earlier, size in reversed(runs[:-1]):
            text, position = f"(ite {self.less(table.args[0], position)} {earlier} {text})", position - size
        return text

    def _expression(self, term: Term) -> str:
        args = term.args
        match term.op:
            case "not" | "and" | "concat" | "bvadd" | "bvsub" | "bvmul" | "bvand" | "bvor" | "bvxor":
                return f"({term.op} {' '.join(map(self.name, args))})"
            case "ite":
                return (
                    f"(ite {self.name(args[0])} {self._scalar(args[1], term)} {self._scalar(args[2], term)})"
                )
            case "eq" if args[0].sort is INT:
                width = self._common(*args)[0]
                return f"(= {self.number(args[0], width)} {self.number(args[1], width)})"
            case "eq":
                return f"(= {self.name(args[0])} {self.name(args[1])})"
            case "lt":
                return self.less(*args)
            case "table":
                return self._cases(term, [self._scalar(value, term) for value in args[2:]])
            case "narrow":
                value, lo, hi = args
                text = self._scalar(value, term)
                if value.hi > hi and hi < HUGE:
                    text = f"(ite {self.less(hi, value)} {self._scalar(hi, term)} {text})"
                return (
                    f"(ite {self.less(value, lo)} {self._scalar(lo, term)} {text})"
                    if value.lo < lo and lo > -HUGE
                    else text
                )
            case "call" | "select":
                name, ranges = self._functions[id(args[0])]
                texts = [
                    self.number(a, _width(*r)) if r else self.name(a)
                    for a, r in zip(args[1:], ranges, strict=True)
                ]
                return f"({name} {' '.join(texts)})" if texts else name
            case "sum" | "mul" | "div" | "mod":
                return self._arithmetic(term)
        return self._bit_field(term)

    def _arithmetic(self, term: Term) -> str:
        width = _width(term.lo, term.hi)
        if term.op == "sum":  # the result fits, so wrapping on the way does no harm
            constant, parts = ops.linear(term)
            text = _literal(constant, width)
            for part, factor in parts.items():
                scaled = self._scaled(self.number(part, width), abs(factor), width)
                text = f"({'bvadd' if factor > 0 else 'bvsub'} {text} {scaled})"
            return text
        a, b = term.args
        if term.op == "mul" and a.op == "table":
            a, b = b, a
        options = b.args[2:] if type(b) is Term and b.op == "table" else [b]
        arms = [self._by(term.op, a, option, width) for option in options]
        return self._cases(b, arms) if len(arms) > 1 else arms[0]

    def _scaled(self, text: str, factor: int, width: int) -> str:
        if factor > 0 and factor.bit_count() == 1:
            shift = min(factor.bit_length() - 1, width)
            return f"(bvshl {text} {_literal(shift, width)})" if shift else text
        return f"(bvmul {text} {_literal(factor, width)})"

    def _by(self, op: str, a: Int, b: Int, width: int) -> str:
        if op == "mul":
            if type(b) is not Term:
                return self._scaled(self.number(a, width), b, width)
            return f"(bvmul {self.number(a, width)} {self.number(b, width)})"
        # Adding a multiple of the divisor makes the dividend natural, where both roundings agree.
        lift = max(-interval(a)[0], 0)
        wide = max(_width(0, max(interval(a)[1], 0) + (lift + 1) * interval(b)[1]), width)
        x, y = self.number(a, wide), self.number(b, wide)
        if lift:
            x = f"(bvadd {x} (bvmul {y} {_literal(lift, wide)}))"
        if type(b) is not Term and b.bit_count() == 1:
            shift, mask = _literal(b.bit_length() - 1, wide), _literal(b - 1, wide)
            text = f"(bvlshr {x} {shift})" if op == "div" else f"(bvand {x} {mask})"
        else:
            text = f"({'bvudiv' if op == 'div' else 'bvurem'} {x} {y})"
        if lift and op == "div":
            text = f"(bvsub {text} {_literal(lift, wide)})"
        return f"((_ extract {width - 1} 0) {text})"

    def _bit_field(self, term: Term) -> str:
        args = term.args
        match term.op:
            case "uint":
                return self.unsigned(args[0])
            case "of_int":
                return self.low_bits(args[0], term.width)
            case "extract" if type(args[1]) is not Term:
                return f"((_ extract {args[1] + term.width - 1} {args[1]}) {self.name(args[0])})"
            case "extract":
                moved = f"(bvlshr {self.name(args[0])} {self.low_bits(args[1], args[0].width)})"
                return f"((_ extract {term.width - 1} 0) {moved})"
            case "insert":
                old, at, new = self.name(args[0]), self.low_bits(args[1], term.width), args[2]
                hole = f"(bvnot (bvshl {_literal((1 << new.width) - 1, term.width)} {at}))"
                placed = f"(bvshl ((_ zero_extend {term.width - new.width}) {self.name(new)}) {at})"
                return f"(bvor (bvand {old} {hole}) {placed})"
        raise Unsupported(f"no SMT-LIB form for {term.op}")


class IntegerScript(Script):
    """For unbounded integers, and for nonlinear lemmas, which time out as bit-vectors."""

    @property
    def logic(self) -> str:
        """`ALL` if there are bit-vectors too, since SMT-LIB names no logic that has both."""
        return "ALL" if "(_ " in self.text else "QF_UFNIA"

    def decode(self, term: Term, raw: int) -> Value:
        return raw if term.sort is INT else super().decode(term, raw)

    def low_bits(self, value: Int, width: int) -> str:
        if width > WIDEST:  # z3 would work on it for minutes, and count none of that
            raise Unsupported(f"more than {WIDEST} bits of an integer that has no bound")
        return f"((_ int2bv {width}) {self.number(value)})"

    def unsigned(self, word: Term) -> str:
        return f"(bv2nat {self.name(word)})"

    def integer_sort(self, lo: int, hi: int) -> str:
        return "Int"

    def number(self, value: Int, width: int = 0) -> str:
        return self.names[value] if type(value) is Term else str(value) if value >= 0 else f"(- {-value})"

    def less(self, a: Int, b: Int) -> str:
        return f"(< {self.number(a)} {self.number(b)})"

    def _arithmetic(self, term: Term) -> str:
        if term.op == "sum":
            constant, parts = ops.linear(term)
            scaled = (f"(* {self.number(factor)} {self.number(part)})" for part, factor in parts.items())
            return f"(+ {self.number(constant)} {' '.join(scaled)})"
        return f"({term.op.replace('mul', '*')} {self.number(term.args[0])} {self.number(term.args[1])})"


class PortableScript(IntegerScript):
    """Converts bit by bit, because solvers and their versions disagree on what the conversions are called."""

    def low_bits(self, value: Int, width: int) -> str:
        each = (f"(ite (= (mod (div {self.number(value)} {1 << n}) 2) 1) #b1 #b0)" for n in range(width))
        return reduce(lambda low, high: f"(concat {high} {low})", each)

    def unsigned(self, word: Term) -> str:
        each = (
            f"(ite (= ((_ extract {n} {n}) {self.name(word)}) #b1) {1 << n} 0)" for n in range(word.width)
        )
        return f"(+ 0 {' '.join(each)})"


def is_unbounded(roots: Iterable[Value]) -> bool:
    """Whether some integer in these terms has no bound, so that no bit-vector can stand for it."""
    return not all(map(is_bounded, subterms(roots)))


def only_integers(formula: Bool) -> bool:
    return all(term.sort in (BOOL, INT) for term in subterms([formula]))
