import pytest

import tileproof
from tests.tool.conftest import toy_spec
from tests.tool.examples import GATHER
from tileproof import Claim, InputError, property_of, prove, same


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


@pytest.mark.usefixtures("toy")
@pytest.mark.parametrize(
    "claims", [None, [True], [Claim("none", [])], [Claim("number", 1)], [Claim("text", True, given="yes")]]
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
