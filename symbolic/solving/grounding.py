"""Turn a formula with searches, tallies, folds and array writes into a quantifier-free one.

The result says less than the formula, never more: a fact about every iteration is used at finitely many
points, and a product or an opaque function keeps only some of its laws. So `unsat` carries over, and
`sat` is a candidate that must be replayed. Higher efforts use more points.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from itertools import count, product
from math import gcd, prod
from typing import Any

from symbolic.effort import MOST_UNROLLED_IN_QUERY, PROPAGATION_ROUNDS
from symbolic.running.choices import SHUFFLED, UNSHUFFLED
from symbolic.solving import arithmetic
from symbolic.solving.cell_writers import Writers
from symbolic.solving.loop_counts import Tallies
from symbolic.solving.loop_folds import Folds
from symbolic.solving.matching import Matcher
from symbolic.solving.storage_indices import Placements, specialised
from symbolic.terms import bits, loop_terms, ops
from symbolic.terms.arrays import Write, select
from symbolic.terms.dag import (
    BOOL,
    INT,
    Bool,
    Constant,
    Int,
    Of,
    Sort,
    Substitution,
    Term,
    Unsupported,
    Value,
    Word,
    as_constant,
    auxiliary,
    group,
    is_op,
    rebuild,
    same,
    subterms,
    support,
)
from symbolic.terms.loop_terms import Function, Point
from symbolic.terms.tables import has_constant_arm

MOST_EFFORT = 3  # the last of the levels that `Grounding.deepen` has
# Stands for the sum in an address. Most proofs need only that equal parts give equal sums, which a solver is
# slow to see in an adder.
_SUM = Function("sum", Sort("bits", 64))


def propagate(formula: Bool) -> Bool:
    """Use each conjunct to simplify the others."""
    for _ in range(PROPAGATION_ROUNDS):
        if type(formula) is not Term:
            break
        parts = formula.args if formula.op == "and" else (formula,)
        atoms = [(p.args[0], False) if p.op == "not" else (p, True) for p in parts]
        known = Substitution(dict(atoms))
        simpler = ops.and_(
            *(ops.eq(rebuild(atom, list(map(known, atom.args))), truth) for atom, truth in atoms)
        )
        if simpler is formula:
            break
        formula = simpler
    return formula


def _is_address_sum(value: Value) -> bool:
    """Whether it is the sum of two symbolic words, neither of which is a small offset."""
    if not is_op(value, "bvadd") or value.width != 64 or type(value.args[1]) is not Term:
        return False
    return not any(is_op(part, "of_int") and part.args[0].hi < 16 for part in value.args)


def _is_checked_address(term: Term) -> bool:
    """Whether it is a 64-bit address that was checked to lie in a memory whose size is a power of two."""
    if term.op != "narrow" or not is_op(term.args[0], "uint") or term.args[0].args[0].width != 64:
        return False
    return term.lo == 0 and term.hi >= 255 and (term.hi + 1).bit_count() == 1


def _low_bits(address: Word, width: int) -> Int:
    """A checked address as the sum of the low bits of its parts, which is cheaper than a 64-bit sum."""
    parts = address.args if is_op(address, "bvadd") else (address, bits.zeros(64))
    return bits.uint(bits.extract(parts[0], 0, width) + bits.extract(parts[1], 0, width))


@dataclass
class _Search:
    term: Term
    found: Bool
    witness: Point
    patterns: list[Term]
    solved: bool = False  # whether the cell that is read gives its points, so that none are guessed
    used: set[Term] = field(default_factory=set)


class Grounding:
    def __init__(self, formula: Bool, points: Iterable[Point] = (), exact: bool = False) -> None:
        """Facts about all iterations are used at `points` first. `exact` keeps products and definitions."""
        self.exact, points = exact, list(points)
        self.facts: list[Bool] = []
        self.searches: dict[Term, _Search] = {}
        # What the grounded formula mentions, each with the number of guesses that led to it.
        self.calls: dict[Term, int] = {}
        self.points: dict[Term, int] = {}
        self._sources: dict[Term, int] = {}  # for a witness, the variables of its search
        self._generation = 0
        self._done: dict[Term, Of[Any]] = {}
        self._junk = count()
        self._reads: dict[tuple[Term, Int, Int, int], Word] = {}
        self._products = arithmetic.Products(self.facts.append)
        self._tallies = Tallies(self.ground, self.facts.append, self._note_point)
        self._folds = Folds(self.ground, self.facts.append)
        self._placements = Placements(lambda fact: self.facts.append(self._products.abstract_all(fact)))
        self._writers = Writers(self.ground, self._tallies.unrank, self._placements.origins, self._products)
        self._meanings: dict[Term, Word] = {}
        formula = propagate(formula)
        self._absent = {
            p.args[0].args[0] for p in ops.conjuncts(formula) if is_op(p, "not") and is_op(p.args[0], "found")
        }
        self.facts.append(self.ground(formula))
        for point in points:
            self._note_point(tuple(map(self.ground, point)))
        self._picked = [group(*map(self.ground, point)) for point in points]
        self._picked += self._turns(formula)

    @property
    def formula(self) -> Bool:
        self._tallies.settle()
        self._folds.settle()
        return ops.and_(*self.facts)

    def ground(self, value: Of[Constant]) -> Of[Constant]:
        if type(value) is not Term or value.op == "var":
            return value
        if value not in self._done:
            self._done[value] = self._ground(value)
        return self._done[value]

    def _ground(self, term: Term) -> Value:
        match term.op:
            case "select":
                return self._read(term.args[0], self.ground(term.args[1]), 0, term.width)
            case "extract" if is_op(term.args[0], "select"):
                array, cell = term.args[0].args
                return self._read(array, self.ground(cell), self.ground(term.args[1]), term.width)
            case "found":
                return self._search(term.args[0]).found
            case "witness":
                return self._search(term.args[0]).witness[term.args[1]]
            case "total":
                return self._tallies.total(term.args[0])
            case "rank":
                return self._tallies.rank(term.args[0], tuple(map(self.ground, term.args[1:])))
            case "folded":
                return self._folds.value(term.args[0], self.ground(term.args[1]))
            case "narrow" if not self.exact and _is_checked_address(term):
                return _low_bits(self.ground(term.args[0].args[0]), term.hi.bit_length())
            case "wide":
                raise bits.too_wide(term)
            case "ite" if type(condition := self.ground(term.args[0])) is bool:
                return self.ground(term.args[1 if condition else 2])
        if term.sort.kind not in ("bool", "int", "bits"):
            raise Unsupported("a comparison of whole arrays")
        args = [self.ground(argument) for argument in term.args]
        built = rebuild(term, args)
        if term.op == "bvadd" and not self.exact and _is_address_sum(built):
            return self._loosened(_SUM(*args), built)
        if term.op == "call" and is_op(built, "call"):
            return self._call(built)
        return self._products.abstract(built) if is_op(built, "mul") and not self.exact else built

    def _call(self, call: Term) -> Value:
        function, *args = call.args
        new = call not in self.calls
        self.calls.setdefault(call, self._generation)
        if self.exact and function.definition:
            return self.ground(function.definition(*args))
        if function.definition and function.sort.kind == "bits":
            return self._loosened(call, call)
        value = self._placements.value(call) if function.placement else call
        if new and function.facts:
            # The calls that these facts mention get no facts of their own, or there would be no end.
            self.facts.append(function.facts(value, *args))
        return value

    def _loosened(self, call: Term, meaning: Word) -> Word:
        """Replaces a call by an uninterpreted function, whose `meaning` is stated only at the highest effort.

        Each choice of variables among the arguments gets a function of its own, so the solver compares few
        calls.
        """
        function, *args = call.args
        fixed = group(*(argument for argument in args if is_op(argument, "var")))
        value = specialised(function, group(fixed, *(is_op(a, "var") for a in args)))(
            *(a for a in args if not is_op(a, "var"))
        )
        self._meanings.setdefault(value, meaning)
        return value

    def _read(self, array: Term, cell: Int, offset: Int, width: int) -> Word:
        key = (array, cell, offset, width)
        if key not in self._reads:
            self._reads[key] = self._resolve(array, cell, offset, width)
        return self._reads[key]

    def _resolve(self, array: Term, cell: Int, offset: Int, width: int) -> Word:
        match array.op:
            case "var":
                return bits.extract(select(array, cell), offset, width)
            case "filled":
                return self.ground(bits.extract(array.args[0], offset, width))
            case "ite":
                condition = self.ground(array.args[0])
                return ops.ite(condition, *(self._read(a, cell, offset, width) for a in array.args[1:]))
        stored = array.op == "store"
        writes = [Write(*array.args[1:])] if stored else [Write(*w.args) for w in array.args[2:]]
        # Read in pieces so small that each write covers a piece wholly or not at all.
        lanes = [gcd(w.value.width, ops.stride(w.offset)) for w in writes if w.value.width < array.width]
        piece = gcd(width, ops.stride(offset), *lanes) if lanes else width
        if piece < width:
            pieces = [self._read(array, cell, offset + at, piece) for at in range(0, width, piece)]
            return reduce(lambda low, high: bits.concat(high, low), pieces)
        hits = [
            ops.and_(w.guard, ops.eq(w.cell, cell), ops.between(0, offset - w.offset, w.value.width - width))
            for w in writes
        ]
        found: Bool = True
        there = Substitution({})
        live = [write for write, hit in zip(writes, hits, strict=True) if hit is not False]
        if (
            not stored
            and len(live) == 1
            and (value := self._direct(array, live[0], cell, offset, width)) is not None
        ):
            return value
        if not stored:
            sought = loop_terms.search(array.args[0], ops.or_(*hits), True)
            if loop_terms.found(sought) is False:
                return self._read(array.args[1], cell, offset, width)
            search = self._search(sought, [write.cell for write in live], cell)
            found, there = search.found, loop_terms.at(array.args[0], search.witness)
        value = self._read(array.args[0 if stored else 1], cell, offset, width)
        for write, hit in zip(writes, hits, strict=True):
            wins = found if len(writes) == 1 and not stored else ops.and_(found, self.ground(there(hit)))
            if wins is not False:
                new = self.ground(there(bits.extract(write.value, offset - write.offset, width)))
                value = ops.ite(wins, new, value)
        return value

    def _direct(self, array: Term, write: Write, cell: Int, offset: Int, width: int) -> Word | None:
        """Reads a cell that a loop wrote by inverting the write's index. None if that needs a search."""
        bare = ops.unnarrowed(cell)
        if has_constant_arm(bare) and any(
            arm in self._placements.origins for arm in bare.args[1:] if type(arm) is Term
        ):
            # An index that was itself read from a list. What lies past the list's end may be anything.
            junk = self._anything(width)
            arms = (
                self._read(array, arm, offset, width) if type(arm) is Term else junk for arm in bare.args[1:]
            )
            return ops.ite(bare.args[0], *arms)
        space = array.args[0]
        if only := self._writers.only(space, write, cell, offset, width):
            return self._written_at(only[0], only[1], array, write, cell, offset, width)
        if not self.exact and (in_rows := self._writers.in_rows(space, write, cell)):
            value = self._written_at(in_rows[0], True, array, write, cell, offset, width)
            return ops.ite(in_rows[1], value, self._anything(width))
        return None

    def _anything(self, width: int) -> Word:
        return auxiliary(f"junk{next(self._junk)}", Sort("bits", width))

    def _written_at(
        self, point: Point, hit: Bool, array: Term, write: Write, cell: Int, offset: Int, width: int
    ) -> Word:
        """The read, if no other iteration can write the cell."""
        space = array.args[0]
        there, moving = (
            loop_terms.at(space, point),
            support([write.offset]) & support(loop_terms.indices(space)),
        )
        within = 0 if moving else offset - write.offset
        covers = ops.and_(write.guard, ops.between(0, within, write.value.width - width))
        old = self._read(array.args[1], cell, offset, width)
        wins = ops.and_(hit, self.ground(loop_terms.holds_at(space, covers, point)))
        return (
            old
            if wins is False
            else ops.ite(wins, self.ground(there(bits.extract(write.value, within, width))), old)
        )

    def _search(self, term: Term, cells: Iterable[Int] = (), cell: Int | None = None) -> _Search:
        if term in self.searches:
            return self.searches[term]
        space, condition, _ = term.args
        if self.exact and (unrolled := self._unrolled(term)):
            self.searches[term] = unrolled
            return unrolled
        indices, name = loop_terms.indices(space), f"search{len(self.searches)}"
        witness = tuple(auxiliary(f"{name}.{n}", INT, i.lo, i.hi) for n, i in enumerate(indices))
        patterns = [
            t
            for t in subterms([condition], support(indices))
            if t.op == "call" and (t.args[0].inverse or t.args[0].placement)
        ]
        found = False if term in self._absent else auxiliary(name, BOOL)
        search = self.searches[term] = _Search(term, found, witness, patterns)
        if found is not False:
            self.facts.append(ops.implies(found, self._holds_at(term, witness)))
        matcher = self._matcher(indices)
        for point in [p for written in cells for p in matcher.points([written], [cell])]:
            search.solved = True
            self._use(search, point)
        for equation in [
            part for part in ops.conjuncts(condition) if is_op(part, "eq") and part.args[0].sort is INT
        ]:
            for pattern, target in (equation.args, equation.args[::-1]):
                for point in (
                    () if support([target]) & support(indices) else matcher.points([pattern], [target])
                ):
                    self._use(search, point)
        if found is not False and not search.solved:
            self._note_point(witness)
            self._sources[group(*witness)] = term.support
        return search

    def _unrolled(self, term: Term) -> _Search | None:
        """A search over a few constant iterations, written out exactly. None for any other."""
        ends = [(first, last) for _, first, last in loop_terms.dimensions(term.args[0])]
        if any(type(end) is Term for pair in ends for end in pair):
            return None
        ranges = [range(as_constant(first), as_constant(last) + 1) for first, last in ends]
        if prod(map(len, ranges)) > MOST_UNROLLED_IN_QUERY:
            return None
        found: Bool = False
        witness: Point = tuple(index.lo for index in loop_terms.indices(term.args[0]))
        for point in sorted(product(*ranges), reverse=not term.args[2]):
            holds = self._holds_at(term, point)
            found = ops.or_(holds, found)
            witness = tuple(ops.ite(holds, *pair) for pair in zip(point, witness, strict=True))
        return _Search(term, found, witness, [], solved=True)

    def _matcher(self, indices: tuple[Term, ...]) -> Matcher:
        return Matcher(indices, self._tallies.unrank, self._placements.origins)

    def _holds_at(self, search: Term, point: Point) -> Bool:
        return self.ground(loop_terms.holds_at(search.args[0], search.args[1], point))

    def _use(self, search: _Search, point: Point) -> None:
        """Instantiates a search at a point: if that meets the condition, the witness is not beyond it."""
        point = tuple(map(self.ground, point))
        key = group(*point)
        if key in search.used or key is group(*search.witness):
            return
        search.used.add(key)
        early, late = (point, search.witness) if search.term.args[2] else (search.witness, point)
        answered = ops.and_(search.found, loop_terms.before(early, late, or_equal=True))
        self.facts.append(ops.implies(self._holds_at(search.term, point), answered))

    def _note_point(self, point: Point) -> None:
        self.points.setdefault(group(*point), self._generation)

    def use_everywhere(self, points: Iterable[Point]) -> None:
        points = list(points)
        self._tallies.enumerate(points)
        for search in list(self.searches.values()):
            for point in points:
                if not search.solved and len(point) == len(search.witness):
                    self._use(search, point)

    def deepen(self, effort: int) -> bool:
        """Instantiates each search at the points that up to `effort` guesses lead to.

        False if none is new.
        """
        known = len(self.facts)
        for generation in range(effort + 1):
            # The picked points are what the claim is about, so what they lead to counts as no guess.
            self._generation = generation
            calls = [call for call, age in self.calls.items() if age < generation]
            points = (
                [point for point, age in self.points.items() if age < generation]
                if generation
                else self._picked
            )
            for search in [search for search in self.searches.values() if not search.solved]:
                for point in self._triggered(search, calls):
                    self._use(search, point)
                if effort == MOST_EFFORT or not search.patterns or len(search.witness) == 1 or not generation:
                    for other in points:
                        if len(other.args) == len(search.witness) and (
                            effort > 1 or self._akin(search, other)
                        ):
                            self._use(search, other.args)
        if effort > 1:
            self._placements.relate()
        while effort == MOST_EFFORT and self._meanings:
            self.facts.append(ops.eq(*self._meanings.popitem()))
        return len(self.facts) > known

    def _akin(self, search: _Search, point: Term) -> bool:
        """Whether a witness is worth trying in a search: the variables of one search include the other's."""
        own, other = search.term.support, self._sources.get(point, 0)
        return own | other in (own, other)

    def _triggered(self, search: _Search, calls: list[Term]) -> list[Point]:
        indices = loop_terms.indices(search.term.args[0])
        matcher, mask = self._matcher(indices), support(indices)
        points: list[Point] = []
        for pattern in search.patterns:
            fixed = [
                (n, self.ground(a))
                for n, a in enumerate(pattern.args)
                if n > pattern.args[0].placement and not support([a]) & mask
            ]
            for call in calls:
                if call.args[0] is pattern.args[0] and all(same(call.args[n], a) for n, a in fixed):
                    points += matcher.points([pattern], [call])
        return points

    def _turns(self, formula: Bool) -> list[Term]:
        """For each picked iteration, where its item comes in each shuffle of a tally's items."""
        counts = {t.args[1]: None for t in subterms([formula]) if t.op == "call" and t.args[0] is SHUFFLED}
        tallies = [t for t in subterms(counts) if t.op == "tally"]
        return [
            group(self.ground(UNSHUFFLED(count, loop_terms.rank(tally, *point.args))))
            for count, tally, point in product(counts, tallies, [*self._picked, *self._sources])
            if len(loop_terms.indices(tally.args[0])) == len(point.args)
        ]
