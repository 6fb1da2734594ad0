"""The models of each op, and its ASL, give the same results on random cases."""

import pytest

from concrete.pto.vocabulary import OPS

pytestmark = pytest.mark.parametrize("op", OPS)


def test_models(op, cross_check):
    cross_check(op)


def test_asl(op, asl, cross_check):
    cross_check(op, asl)
