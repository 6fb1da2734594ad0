"""Each of Python's operators means the same on terms as on constants."""

import operator as op
from itertools import product

import pytest

from symbolic.terms.bits import const
from symbolic.terms.dag import BOOL, INT, Sort, same, substitute, variable

ARITHMETIC = [op.add, op.sub, op.mul, op.floordiv, op.mod, op.lshift, op.rshift]
ORDER = [op.lt, op.le, op.gt, op.ge, op.eq, op.ne]
A, B = (variable(name, Sort("bits", 3)) for name in "ab")
M, N = variable("m", INT, -40, 40), variable("n", INT, -9, 9)


def assert_alike(operator, x, y, a, b, expected):
    for left, right in product([x, a], [y, b]):
        assert same(substitute(operator(left, right), {a: x, b: y}), expected), (left, right, x, y)


@pytest.mark.parametrize("operator", [*ARITHMETIC, *ORDER, op.and_, op.or_, op.xor])
def test_bit_vectors_are_unsigned_and_wrap(operator):
    for x, y in product(range(8), range(operator in (op.floordiv, op.mod), 8)):
        expected = operator(x, y) if operator in ORDER else const(3, operator(x, y))
        assert_alike(operator, const(3, x), const(3, y), A, B, expected)
        if operator not in ORDER:
            assert_alike(operator, const(3, x), y, A, N, expected)
            assert_alike(operator, x, const(3, y), M, B, expected)


@pytest.mark.parametrize("operator", [*ARITHMETIC, *ORDER])
def test_integers_are_pythons(operator):
    shifts = operator in (op.lshift, op.rshift)
    for x, y in product([-40, -7, -1, 0, 6, 40], [0, 1, 9] if shifts else [-9, -2, -1, 1, 3]):
        assert_alike(operator, x, y, M, N, operator(x, y))


@pytest.mark.parametrize("operator", [op.neg, op.invert])
def test_negation_and_inversion(operator):
    for x in range(8):
        assert operator(const(3, x)) == substitute(operator(A), {A: const(3, x)}) == const(3, operator(x))
        assert substitute(operator(M), {M: x}) == operator(x)


@pytest.mark.parametrize("word", [A, const(3, 1)])
@pytest.mark.parametrize(("operator", "other"), [(op.lt, 1), (op.ge, const(4, 1)), (op.mod, const(4, 1))])
def test_a_bit_vector_meets_only_its_own_width(word, operator, other):
    with pytest.raises(TypeError, match=r"cannot compare|widths"):
        operator(word, other)


def test_a_condition_is_not_inverted_as_a_number():
    with pytest.raises(TypeError, match="use not_"):
        op.invert(variable("flag", BOOL))
