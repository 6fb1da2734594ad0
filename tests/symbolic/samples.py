"""Random terms, each beside its values at a few points as plain Python computes them.

The reference shares no code with the terms. A bit-vector is an unsigned integer there, and an array a tuple.
"""

import operator
from itertools import product
from typing import Any, NamedTuple

from symbolic.terms import arrays, bits, loop_terms, ops
from symbolic.terms.arrays import Write
from symbolic.terms.dag import BOOL, INT, Bits, Sort, interval, variable
from symbolic.terms.tables import table

POINTS, CELLS, WIDTHS = 8, 6, (1, 4, 8, 16)
_RANGES = [(0, 3), (-2, 2), (1, 40), (-70, 9), (0, 70000), (-9, -1), (0, 1)]


class Sample(NamedTuple):
    term: Any
    values: tuple


def plain(value):
    return value.value if type(value) is Bits else value


def clamp(x, lo, hi):
    return min(max(x, lo), hi)


def signed(x, width):
    return x - (x >> width - 1 << width)


def spliced(old, width, offset, new, size):
    at = clamp(offset, 0, width - size)
    return old & ~((1 << size) - 1 << at) | new << at


class Pool:
    """New terms are mostly made of recent ones, so that parts meet again and the simplifiers fire."""

    def __init__(self, rng, kinds=("int", "bool", "bits", "array")):
        self.rng, self.kinds = rng, kinds
        self.variables, self.made = [], []
        self.by_kind = {kind: [] for kind in ("int", "bool", "array", *WIDTHS)}
        for n, (lo, hi) in enumerate(_RANGES):
            ends = [rng.choice([lo, hi, rng.randint(lo, hi), clamp(1, lo, hi)]) for _ in range(POINTS)]
            self._declare("int", variable(f"i{n}", INT, lo, hi), ends)
        for n in range(3):
            self._declare("bool", variable(f"p{n}", BOOL), [rng.random() < 0.5 for _ in range(POINTS)])
        for width, n in product(WIDTHS, range(2)) if "bits" in kinds else ():
            words = [rng.getrandbits(width) for _ in range(POINTS)]
            self._declare(width, variable(f"w{width}.{n}", Sort("bits", width)), words)
        if "array" in kinds:
            self.apply("array", lambda x: arrays.filled(x, CELLS), lambda x: (x,) * CELLS, self.pick(8))

    def _declare(self, kind, name, values):
        self.variables.append(Sample(name, tuple(values)))
        self.by_kind[kind].append(self.variables[-1])

    def point(self, n):
        return {name: Bits(name.width, at[n]) if name.width else at[n] for name, at in self.variables}

    def pinned(self, n):
        return ops.and_(*(ops.eq(name, value) for name, value in self.point(n).items()))

    def scalars(self):
        return [sample for sample in self.made if type(sample.values[0]) is not tuple]

    def constant(self, kind):
        rng = self.rng
        if kind == "bool":
            value = term = rng.random() < 0.5
        elif kind == "int":
            value = term = rng.choice([0, 1, 2, 3, 4, 8, -1, -3, rng.randint(-50, 50)])
        else:
            value = rng.choice([0, 1, (1 << kind) - 1, rng.getrandbits(kind)])
            term = Bits(kind, value)
        return Sample(term, (value,) * POINTS)

    def pick(self, kind):
        if kind != "array" and self.rng.random() < 0.2:
            return self.constant(kind)
        known = self.by_kind[kind]
        return self.rng.choice(known[-3:] if self.rng.random() < 0.6 else known)

    def apply(self, kind, build, reference, *parts):
        term = build(*(part.term for part in parts))
        made = Sample(term, tuple(map(reference, *(part.values for part in parts))))
        self.made.append(made)
        # A constant ends a line of terms, and a huge integer only costs the solvers time.
        varies = kind == "array" or len(set(made.values)) > 1
        if varies and (kind != "int" or max(map(abs, interval(term))) < 1 << 24):
            self.by_kind[kind].append(made)
        return made

    def grow(self, steps):
        for _ in range(steps):
            getattr(self, f"_{self.rng.choice(self.kinds)}")()
        return self

    def _one_of(self, kind, *rules):
        build, reference, *kinds = self.rng.choice(rules)
        self.apply(kind, build, reference, *map(self.pick, kinds))

    def _choices(self, kind):
        def chosen(c, a, b):
            return a if c else b

        return [(ops.ite, chosen, "bool", kind, kind)] * 2

    def _table(self, kind):
        base, entries = self.rng.randint(-2, 2), [self.constant(kind) for _ in range(self.rng.randint(2, 5))]
        return (
            lambda key: table(key, base, *(entry.term for entry in entries)),
            lambda key: entries[clamp(key - base, 0, len(entries) - 1)].values[0],
            "int",
        )

    def _int(self):
        lo, hi = sorted(self.rng.randint(-10, 40) for _ in range(2))
        sizes, k = [self.rng.choice([1, 2, 3, 4, 8]) for _ in range(4)], self.rng.choice([2, 3, 4, 16])
        self._one_of(
            "int",
            *self._choices("int"),
            self._table("int"),
            (ops.add, operator.add, "int", "int"),
            (ops.sub, operator.sub, "int", "int"),
            (ops.mul, operator.mul, "int", "int"),
            (ops.minimum, min, "int", "int"),
            (ops.maximum, max, "int", "int"),
            (ops.div, lambda a, b: a // max(b, 1), "int", "int"),
            (ops.mod, lambda a, b: a % max(b, 1), "int", "int"),
            (lambda a, b: (a * k + b) // k, lambda a, b: (a * k + b) // k, "int", "int"),
            (lambda a, b: (a * k - b) % k, lambda a, b: (a * k - b) % k, "int", "int"),
            (lambda a: ops.narrow(a, lo, hi), lambda a: clamp(a, lo, hi), "int"),
            (
                lambda a, b: table(a, 0, *sizes) * table(b, 0, *sizes),
                lambda a, b: sizes[clamp(a, 0, 3)] * sizes[clamp(b, 0, 3)],
                "int",
                "int",
            ),
        )

    def _bool(self):
        entries = self.rng.sample(range(9), 4)
        self._one_of(
            "bool",
            *self._choices("bool"),
            self._table("bool"),
            (ops.not_, operator.not_, "bool"),
            (ops.and_, lambda *parts: all(parts), "bool", "bool", "bool"),
            (ops.and_, operator.and_, "bool", "bool"),
            (ops.or_, operator.or_, "bool", "bool"),
            (ops.implies, operator.le, "bool", "bool"),
            (ops.eq, operator.eq, "bool", "bool"),
            (ops.eq, operator.eq, "int", "int"),
            (ops.lt, operator.lt, "int", "int"),
            (ops.le, operator.le, "int", "int"),
            (
                lambda a, b: ops.eq(table(a, 0, *entries), table(b, 0, *entries)),
                lambda a, b: clamp(a, 0, 3) == clamp(b, 0, 3),
                "int",
                "int",
            ),
        )

    def _bits(self):
        part, width = sorted(self.rng.choices(WIDTHS, k=2))
        mask, group = (1 << width) - 1, self.rng.randrange(8)

        def wrapped(op):
            return op, lambda a, b: op(a, b) & mask, width, width

        def field(a, at):
            return a >> clamp(at, 0, width - part) & (1 << part) - 1

        if group == 0:
            self._one_of("int", (bits.uint, int, width), (bits.sint, lambda a: signed(a, width), width))
        elif group == 1:
            self._one_of("bool", (ops.eq, operator.eq, part, part))
        elif group < 4:
            self._one_of(part, (lambda a, at: bits.extract(a, at, part), field, width, "int"))
        elif group == 4:
            half = self.rng.choice([4, 8])
            self._one_of(2 * half, (bits.concat, lambda a, b: a << half | b, half, half))
        else:
            self._one_of(
                width,
                *self._choices(width),
                self._table(width),
                wrapped(self.rng.choice([operator.add, operator.sub, operator.mul])),
                wrapped(self.rng.choice([operator.and_, operator.or_, operator.xor])),
                (bits.invert, lambda a: a ^ mask, width),
                (lambda n: bits.of_int(n, width), lambda n: n & mask, "int"),
                (lambda a: bits.zero_extend(a, width), int, part),
                (lambda a: bits.sign_extend(a, width), lambda a: signed(a, part) & mask, part),
                (bits.shift_left, lambda a, n: a << clamp(n, 0, width) & mask, width, "int"),
                (bits.shift_right, lambda a, n: a >> max(n, 0), width, "int"),
                (
                    lambda a, n: bits.shift_right(a, n, True),
                    lambda a, n: signed(a, width) >> max(n, 0) & mask,
                    width,
                    "int",
                ),
                *[(bits.insert, lambda a, at, new: spliced(a, width, at, new, part), width, "int", part)] * 3,
            )

    def _array(self):
        size = self.rng.choice([1, 4, 8])

        def stored(array, guard, cell, offset, new):
            at = clamp(cell, 0, CELLS - 1)
            return (
                (*array[:at], spliced(array[at], 8, offset, new, size), *array[at + 1 :]) if guard else array
            )

        def updated(array, guard, cell, offset, new):
            old = arrays.select(array, cell)
            return arrays.store(array, True, cell, 0, ops.ite(guard, bits.insert(old, offset, new), old))

        writes = [(build, stored, "array", "bool", "int", "int", size) for build in (arrays.store, updated)]
        self._one_of("array", *writes, self._choices("array")[0])
        self._one_of(8, (arrays.select, lambda array, at: array[clamp(at, 0, CELLS - 1)], "array", "int"))

    def _loop(self):
        """A search, a tally or a loop of writes, over one index or two."""
        rng = self.rng
        names = [variable(f"#{n}", INT, 0, 5) for n in range(rng.randint(1, 2))]
        shift, step, period = rng.randrange(3), rng.randint(1, 3), rng.randint(1, 3)
        backwards, size = rng.random() < 0.5, rng.choice([4, 8])

        def space(a, b):
            ends = zip(names, (a, b), strict=False)
            return loop_terms.space(*((name, 0, ops.narrow(end, -1, 5)) for name, end in ends))

        def counted(a, b, x):
            points = product(*(range(clamp(end, -1, 5) + 1) for end in (a, b)[: len(names)]))
            return [point for point in points if meets(point, x)]

        def meets(point, x):
            return (step * point[0] + point[-1] + x) % period == 0

        def sought(a, b, x):
            search = loop_terms.search(space(a, b), meets(names, x), backwards)
            return ops.ite(loop_terms.found(search), number(loop_terms.witness(search)), -1)

        def number(point):
            return 6 * point[0] + point[-1]

        def write(point):
            cell = point[0] if step == 1 else (shift + step * point[-1] + point[0]) % CELLS
            return cell, point[-1] % 2 * (8 - size), (number(point) + 1) % (1 << size)

        def written(a, b, x, array):
            cell, offset, value = write(names)
            made = Write(meets(names, x), cell, offset, bits.of_int(value, size))
            return loop_terms.written(space(a, b), array, [made])

        def replayed(a, b, x, array):
            cells = list(array)
            for cell, offset, value in map(write, counted(a, b, x)):
                cells[cell] = spliced(cells[cell], 8, offset, value, size)
            return tuple(cells)

        def tally(a, b, x):
            return loop_terms.tally(space(a, b), meets(names, x))

        three = ("int",) * 3
        if rng.random() < 0.4:
            self._one_of("array", (written, replayed, *three, "array"))
            made, cell = self.made[-1], rng.randrange(CELLS)
            self.apply(8, lambda array: arrays.select(array, cell), operator.itemgetter(cell), made)
            return
        self._one_of(
            "int",
            (sought, lambda *at: (max if backwards else min)(map(number, counted(*at)), default=-1), *three),
            (lambda *at: loop_terms.total(tally(*at)), lambda *at: len(counted(*at)), *three),
            (
                lambda a, b, x, y: loop_terms.rank(tally(a, b, x), *[y] * len(names)),
                lambda a, b, x, y: sum(point < (y,) * len(names) for point in counted(a, b, x)),
                *three,
                "int",
            ),
        )
