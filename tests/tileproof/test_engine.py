"""The verdicts of `engine.check` on tiny properties. Only a real proof may come out as `proved`."""

from dataclasses import replace

import pytest

from symbolic.claims.claim import Claim, same
from symbolic.claims.properties import Defect, Property
from symbolic.claims.scenario import Domain, Models
from symbolic.running.run import Site, Span, Step
from symbolic.solving.answers import Answer, Disagreement, Status
from symbolic.solving.solver import Solver
from symbolic.terms import bits, ops
from symbolic.terms.dag import Unsupported
from tests.properties.pto.support import named, narrowed
from tests.session import SOLVER
from tileproof.proving import pto_suite as pto
from tileproof.proving.engine import check
from tileproof.statuses import HOLDS, UNDECIDED


def number(s):
    return s.pick.integer("x", 0, 1000)


def results(claims, defects=(), models=(None, None), splits=(None,), solver=None):
    prop = Property("toy", "OP", "claim", claims, Domain(splits), tuple(defects))
    return check(prop, Models(*models), solver or Solver())


def result(claims, **options):
    (only,) = results(claims, **options)
    return only


def not_seven(s):
    yield Claim("it is not 49", ops.not_(ops.eq(7 * number(s), 49)))


def test_a_true_claim_is_proved():
    found = result(lambda s: [Claim("it is small", 3 * (number(s) % 100) < 298 + number(s) // 2000)])
    assert (found.verdict, found.scope, found.status()) == ("proved", "all-shapes", HOLDS)


def test_a_false_claim_gets_its_smallest_case():
    found = result(lambda s: [same("it is below 64", number(s) // 64, 0)])
    assert (found.verdict, found.reason) == ("refuted", "it is below 64")
    assert (found.counterexample["inputs"], found.detail) == ({"x": 64}, {"expected": 0, "actual": 1})


def test_every_split_and_every_part_counts():
    found = result(
        lambda s: [Claim("it is in range", [number(s) >= 0, number(s) < s.split])], splits=(2000, 1000)
    )
    assert (found.verdict, found.counterexample["split"]) == ("refuted", 1000)


@pytest.mark.parametrize(
    "claims",
    [
        lambda s: [],
        lambda s: [Claim("never tested", False, given=False)],
        lambda s: [Claim("never tested", False, given=ops.eq(number(s) * 2, 7))],
        lambda s: [Claim("tested", True), Claim("never tested", True, given=ops.eq(number(s) * 2, 7))],
    ],
    ids=["no-claim", "given-false", "given-unsatisfiable", "one-of-two"],
)
def test_a_claim_that_no_input_reaches_is_vacuous(claims):
    found = result(claims)
    assert (found.verdict, found.status()) == ("vacuous", UNDECIDED)


def test_no_splits_is_vacuous():
    assert result(not_seven, splits=()).verdict == "vacuous"


def test_contradictory_assumptions_are_vacuous():
    def claims(s):
        if s.prover:
            s.prover.assume(ops.eq(number(s) * 2, 7))
        yield Claim("anything", False)

    assert result(claims).verdict == "vacuous"


def test_a_witness_must_replay():
    found = result(lambda s: [Claim("reached only in the proof", True, given=s.model)], models=(True, False))
    assert found.verdict == "unknown" and "neither found nor ruled out" in found.reason


def test_a_counterexample_that_does_not_replay_is_unknown():
    found = result(lambda s: [Claim("it is small", number(s) < s.model)], models=(500, 2000))
    assert (found.verdict, found.counterexample) == ("unknown", None)
    assert "does not replay" in found.reason


def test_a_proof_that_its_witness_contradicts_is_unknown():
    found = result(lambda s: [Claim("the model says so", s.model)], models=(True, False))
    assert found.verdict == "unknown"
    assert "fails in a replay" in found.reason


def below_the_model(s):
    yield Claim("it is small", number(s) < s.model)


def after_another_model(limit, domain, earlier_domain=None):
    prop = Property("toy", "OP", "claim", below_the_model, domain)
    elsewhere = check(replace(prop, domain=earlier_domain or domain), Models(500, 500), Solver())
    assert elsewhere[0].counterexample["inputs"] == {"x": 500}
    return check(prop, Models(limit, limit), Solver(), elsewhere)[0]


@pytest.mark.parametrize(("limit", "x"), [(300, 500), (700, 700), (2000, None)])
def test_a_counterexample_from_another_model_counts_only_if_it_replays(limit, x):
    found = after_another_model(limit, Domain())
    assert found.verdict == ("refuted" if x else "proved")
    assert not x or found.counterexample["inputs"] == {"x": x}


def test_a_counterexample_from_a_split_that_the_model_lacks_is_passed_over():
    found = after_another_model(300, Domain(["linear"]), Domain(["cube"]))
    assert (found.counterexample["split"], found.counterexample["inputs"]) == ("linear", {"x": 300})


def test_no_answer_is_unknown(monkeypatch):
    monkeypatch.setattr(Solver, "check", lambda *_, **__: Answer(Status.UNKNOWN, reason="no answer"))
    found = results(not_seven, [SEVEN])
    assert [(each.verdict, each.status()) for each in found] == [("unknown", UNDECIDED)] * 2
    assert "no answer" in found[0].reason


@pytest.mark.parametrize(("error", "verdict"), [(Disagreement, "unknown"), (Unsupported, "unsupported")])
def test_an_obstacle_is_not_success(error, verdict):
    def claims(s):
        raise error("the obstacle")

    found = result(claims)
    assert (found.verdict, found.status()) == (verdict, UNDECIDED)
    assert "the obstacle" in found.reason


@pytest.mark.parametrize(
    "holds",
    [lambda: (part for part in [False]), lambda: bits.zeros(1), lambda: [True, 7], lambda: ops.not_],
    ids=["generator", "bit", "number", "function"],
)
def test_what_python_takes_for_true_is_no_claim(holds):
    with pytest.raises(TypeError, match="needs a Boolean"):
        result(lambda s: [Claim("it holds", holds())])


def test_a_loop_with_no_summary_makes_the_proof_bounded():
    def claims(s):
        total = s.new_run().loop(Site("Sum"), Span(1, number(s)), 0, lambda n, total: Step(total + n)).state
        yield Claim("the sum is small", total <= 10)

    found = result(claims)
    assert (found.verdict, found.scope) == ("proved", "bounded")
    assert found.bounds == [
        "at most 4 iterations of the loop in Sum: an iteration uses what an earlier one wrote"
    ]


SEVEN = Defect("seven", "seven sevens are 49", lambda s: ops.eq(number(s), 7))
EIGHT = Defect("eight", "it used to fail here", lambda s: ops.eq(number(s), 8))


def test_a_known_defect_is_refuted_inside_and_proved_outside():
    inside, outside = results(not_seven, [SEVEN, EIGHT])
    assert (inside.verdict, inside.known, inside.counterexample["inputs"]) == ("refuted", "seven", {"x": 7})
    assert (outside.verdict, outside.outside, outside.fixed) == ("proved", ["seven"], ["eight"])
    assert inside.status() == outside.status() == HOLDS


def test_a_known_defect_hides_no_other_failure():
    (found,) = results(not_seven, [EIGHT])
    assert (found.verdict, found.known, found.fixed) == ("refuted", None, [])


def test_a_failure_inside_two_defects_alone_is_not_lost():
    found = results(not_seven, [SEVEN, replace(SEVEN, id="again")])
    assert [(each.verdict, each.known) for each in found] == [("refuted", None)]


def test_a_defect_that_covers_everything_leaves_nothing_proved():
    everything = Defect("everything", "it is never right", lambda s: True)
    assert [each.verdict for each in results(not_seven, [everything])] == ["refuted", "vacuous"]


def test_two_scatters_in_a_row_do_not_share_their_order():
    def claims(t):
        again, address = t.then(t.op, **t.args), t.pick.integer("address", 0, 4095)
        yield same(
            "nothing changes",
            again.after.byte(address),
            t.after.byte(address),
            given=ops.and_(t.ok, again.ok),
        )

    (found,) = check(narrowed(named("MSCATTER-placement"), check=claims, defects=()), pto.models(), SOLVER)
    assert (found.verdict, found.reason) == (
        "unsupported",
        "two ops in a row that both make ARBITRARY choices",
    )
