import pytest

import tileproof
from tests.tileproof.conftest import toy_spec
from tests.tileproof.examples import GATHER
from tileproof import Claim, Fault, InputError, property_of, prove, same


def test_every_public_name_loads_and_no_module_hides_one():
    assert all(callable(getattr(tileproof, name)) for name in tileproof.__all__)


@pytest.mark.usefixtures("toy")
def test_a_report_is_true_only_if_all_holds():
    assert prove("double", jobs=1)
    assert not prove("triple", spec=toy_spec("return 3", "return 4"))
    assert not prove("triple", spec=toy_spec("func TRIPLE", "func OTHER"))


def test_a_property_of_ones_own(tmp_path):
    @property_of("tprefetch")
    def keeps_the_reservation(t):
        yield same("it stays", t.after.reserved, t.before.reserved, given=t.ran)

    @property_of("TPREFETCH", id="never-faults")
    def wrong(t):
        yield Claim("it completes", t.ok, given=t.legal)

    kept, refuted = prove(keeps_the_reservation, wrong, cache=True).results
    assert (kept.property, kept.verdict, refuted.verdict) == ("keeps-the-reservation", "proved", "refuted")
    [replayed] = tileproof.run(refuted.counterexample)
    assert replayed.met and replayed.result["outcome"] == "fault"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        (lambda t: t.before.fault != "NoFault", "as in DataType.U8"),
        (lambda t: t.args.data_type != "U8", "as in DataType.U8"),
        (lambda t: t.before.fault_address != 0, "use uint"),
        (lambda t: tileproof.not_(tileproof.eq(t.before.fault_address, tileproof.const(8, 0))), "use uint"),
        (lambda t: t.tile("source").allocated, "no operand 'source' among"),
        (lambda t: t.args.colums > 0, "no 'colums' among"),
    ],
)
def test_a_slip_in_a_property_raises_and_is_not_proved(condition, message):
    slip = property_of("TPREFETCH", id="slip")(lambda t: [Claim("it holds", condition(t), given=t.ran)])
    with pytest.raises((TypeError, LookupError, AttributeError), match=message):
        prove(slip)


def test_a_property_that_holds_only_of_terms_is_refuted():
    @property_of("TPREFETCH")
    def never_misaligned(t):
        faulted = isinstance(t.after.fault, int) and t.after.fault == Fault.DataAlignment
        yield Claim("no address is misaligned", not faulted)

    report = prove(never_misaligned)
    assert [result.verdict for result in report.results] == ["refuted"]
    assert "no address is misaligned" in str(report)


@pytest.mark.usefixtures("toy")
@pytest.mark.parametrize(
    "claims",
    [
        None,
        [True],
        [Claim("none", [])],
        [Claim("number", 1)],
        [Claim("text", True, given="yes")],
        [Claim("place", True, element=(0, 0))],
    ],
)
def test_what_is_not_a_claim_is_refused(claims):
    [prop] = property_of("MGATHER", id="mine")(lambda t: claims).properties
    with pytest.raises(InputError, match="mine"):
        list(prop.check(None))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: prove(lambda t: []), "first decorate it"),
        (lambda: prove(["MGATHER"]), "expected a name"),
        (lambda: prove("MGATHER", solver=3), "solver: expected a name"),
        (lambda: prove("MGATHER", timeout="1"), "expected seconds"),
        (lambda: prove("MGATHER", jobs=0), "whole number"),
        (lambda: prove("MGATHER", spec=3), "expected the path"),
        (lambda: prove("riscv-fli", spec=toy_spec()), "concerns only pto"),
        (lambda: property_of(lambda t: []), "name the ops"),
        (lambda: property_of("MGATHER")(lambda t: []), "cannot be an id"),
        (lambda: property_of("MGATHER")(lambda: []), "one argument"),
        (lambda: property_of("MGATHER", id="total")(lambda t: []), "a built-in property"),
        (lambda: tileproof.run([]), "none to run"),
        (lambda: tileproof.run([3]), "expected an object"),
        (lambda: tileproof.run(GATHER, model="concrete", spec=toy_spec()), "not both"),
        (lambda: tileproof.generate("MGATHER", count=0), "whole number"),
    ],
)
def test_arguments_are_checked(call, message):
    with pytest.raises(InputError, match=message):
        call()
