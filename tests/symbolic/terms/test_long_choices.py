from symbolic.terms import bits, ops
from symbolic.terms.dag import BOOL, Sort, Substitution, subterms, variable


def test_a_long_chain_of_choices_compares_in_linear_size_and_keeps_its_value():
    conditions = [variable(f"written {n}", BOOL) for n in range(300)]
    chain = oldest = variable("oldest byte", Sort("bits", 8))
    for n, condition in enumerate(conditions):
        chain = ops.ite(condition, bits.const(8, n % 250), chain)
    equal = ops.eq(chain, bits.const(8, 251))
    assert sum(len(term.args) for term in subterms([equal])) < 30 * len(conditions)
    for written, byte in ((None, 251), (None, 0), (0, 251), (150, 251), (299, 251)):
        given = {each: n == written for n, each in enumerate(conditions)} | {oldest: bits.const(8, byte)}
        assert Substitution(given)(equal) is (written is None and byte == 251)
