"""With any one rule of the kernel broken, the fuzzer finds a false success. With it whole, it finds none.

A few rules are out of its reach, as they serve another command or need a modelled op. Each of those has an
example here, which says whether something false was proved.
"""

import ast
from contextlib import suppress
from pathlib import Path

import pytest

import symbolic.kernel
from symbolic.asl.spec import Spec
from symbolic.claims.claim import Claim
from symbolic.equivalence.comparison import Comparison
from symbolic.equivalence.revisions import Revisions
from symbolic.kernel import proof
from symbolic.kernel.changes import Change
from symbolic.kernel.claims import Holds
from symbolic.kernel.equivalence import Equivalence, NoProof, Same, same_operation
from symbolic.kernel.machine.rules import by_replay
from symbolic.kernel.runs.abstract_run import Call, Check, Guard, RunPlan
from symbolic.kernel.runs.attempt import CONDITION, Intent
from symbolic.kernel.runs.numbering import Numbering
from symbolic.terms.dag import Unsupported
from tests.fuzzing import fuzzer
from tests.fuzzing.pairs import KINDS, Pair, generate
from tests.fuzzing.sabotage import sabotages, seeds
from tests.session import SOLVER
from tests.tileproof.machine.example import STEP, claim, is_proved, ring_is_kept_with
from tests.tileproof.signoff.test_additions import small
from tests.tileproof.test_engine import number, result

SABOTAGES = sabotages()


def each_of(chosen):
    return pytest.mark.parametrize("sabotage", chosen, ids=[each.name for each in chosen])


@each_of([each for each in SABOTAGES if not each.example])
def test_the_fuzzer_finds_a_broken_rule(sabotage, oracle, tmp_path):
    faults = sabotage.faults(generate(seeds()[sabotage.name]), oracle, tmp_path)
    assert faults == (sabotage.success, ""), "after a change to the grammar, run benchmarks/sabotage_seeds.py"


@each_of([each for each in SABOTAGES if each.example])
def test_an_example_finds_a_broken_rule(sabotage, tmp_path):
    proves_a_falsehood = globals()[sabotage.example]
    with sabotage.applied():
        assert proves_a_falsehood(tmp_path)
    assert not proves_a_falsehood(tmp_path)


def test_every_rule_has_a_sabotage():
    """A rule is a public function that concludes a proof, itself or through private ones."""
    calls = {}
    for file in Path(symbolic.kernel.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.FunctionDef):
                called = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
                calls.setdefault(node.name, set()).update(ast.unparse(each).split(".")[-1] for each in called)
    rules = {"conclude"}
    for _ in range(5):
        helpers = {name for name in rules if name == "conclude" or name.startswith("_")}
        rules |= {name for name, called in calls.items() if called & helpers}
    broken = {each.rule or each.target.replace(":", ".").split(".")[-1] for each in SABOTAGES}
    assert rules >= {"by_run", "by_induction", "contained"}
    assert {name for name in rules if not name.startswith("_")} - broken == set()


def test_every_file_of_the_kernel_has_a_sabotage():
    root = Path(symbolic.kernel.__file__).parents[2]
    files = (file for file in root.glob("symbolic/kernel/**/*.py") if "def " in file.read_text("utf-8"))
    modules = {".".join(file.relative_to(root).with_suffix("").parts) for file in files}
    assert len(modules) > 20
    modules.discard("symbolic.kernel.changes")  # it only names the kinds of change
    assert modules - {each.target.partition(":")[0] for each in SABOTAGES} == set()


def test_a_sabotage_whose_target_has_changed_is_refused():
    with pytest.raises(AssertionError, match="0 times"), SABOTAGES[0]._replace(old="no such text").applied():
        pass


def vacuous(folder):
    text = "func F() => integer begin assert FALSE; return {}; end;"
    return fuzzer.sign_off(Pair(text.format(1), text.format(2)), folder)[0] == 0


def _is_same_op(statement, ruled_out):
    text = "func Legal() => boolean begin return TRUE; end; func Handle() begin {} end;"
    specs = [Spec.from_sources({"spec.asl": text.format(each)}) for each in ("pass;", statement)]
    proofs = [proof.conclude(Holds("OP", each.id)) for each in ruled_out]
    with suppress(NoProof, Unsupported):
        return bool(same_operation("OP", *specs, "Handle", "Legal", proofs))
    return False


def printing(_):
    return _is_same_op('print "x";', Change)


def failing_op(_):
    return _is_same_op("unreachable;", {*Change} - {Change.INTRODUCED})


def unguarded(_):
    text = """func Legal(a: integer) => boolean begin return a >= 0; end;
        func Handle(a: integer) begin print {}; end;
        func Careless(a: integer) begin Handle(a); end;"""
    revisions = Revisions(*(Spec.from_sources({"spec.asl": text.format(each)}) for each in ("a", "Abs(a)")))
    legal, handle, careless = map(revisions.only_function, ("Legal", "Handle", "Careless"))
    comparison = Comparison(revisions, SOLVER)
    given = comparison.rules.supposing("OP", Call.any(handle), Guard((Check(legal, (0,)),)))
    return comparison.given(given).of_call(Call.any(careless)).same


def one_check_of_two(_):
    text = """func Wide(a: integer) => boolean begin return a >= {}; end;
        func Narrow(a: integer) => boolean begin return a >= 5; end;
        func Handle(a: integer) begin print a; end;
        func Step(a: integer) => boolean
        begin if Wide(a) && Narrow(a) then Handle(a); end; return Wide(a); end;"""
    revisions = Revisions(*(Spec.from_sources({"spec.asl": text.format(each)}) for each in (0, 1)))
    *checks, handle, step = map(revisions.only_function, ("Wide", "Narrow", "Handle", "Step"))
    comparison, guard = Comparison(revisions, SOLVER), Guard(tuple(Check(each, (0,)) for each in checks))
    given = comparison.rules.supposing("OP", Call.any(handle), guard)
    return comparison.given(given).of_call(Call.any(step)).same


def supposed(_):
    return not proof.conclude("this", [proof.Hypothesis("that")]).hypotheses


def bounded_lemma(_):
    lemma = proof.conclude("that", bounds=[proof.Bound("small inputs")])
    return not proof.cut(proof.conclude("this", [proof.Hypothesis("that")]), lemma).bounds


def weakened_bounds(_):
    return not proof.weakened(proof.conclude("this", bounds=[proof.Bound("small inputs")])).bounds


def false_claim(_):
    return result(lambda s: [Claim("it is small", number(s) < 1000)]).verdict == "proved"


def _is_total(folder, reset="pass;", run="pass;"):
    (folder / "spec.asl").write_text(f"""{KINDS["records"][0]}
        func ResetProfileState() begin {reset} end;
        func DecodeScalarForm(instruction: bits(48), length_bits: integer {{16}}) => integer {{0..3}} begin
            if instruction[3:0] == '1110' then return 2; end;
            return if instruction[1:0] == '01' then 0 else if instruction[1:0] == '10' then 1 else 3; end;
        func ExecuteScalarInstruction(instruction: bits(48), length_bits: integer {{16}}) => boolean begin
            if DecodeScalarForm(instruction, length_bits) == 0 then {run} end; return TRUE; end;""")
    results = fuzzer.run(folder, "results", "prove", "RUN", "--spec", folder / "spec.asl", "--no-cache")[1]
    assert results
    return all(each["verdict"] == "proved" for each in results)


def failing_instruction(folder):
    return _is_total(folder, run="assert instruction[47:2] != Ones{46};")


def failing_reset(folder):
    return _is_total(folder, reset="if ARBITRARY: boolean then unreachable; end;")


def false_of_one_word(_):
    return is_proved(claim(f"{STEP} assert !(UInt(word) == 0x42300 && length == 32);"))


def assumed_but_never_established(_):
    never = "readonly func Invariant_Never() => boolean begin return _MemoryEventCount == 1; end;"
    return is_proved(claim(f"{STEP} assert _MemoryEventCount == 1;") + never)


def one_replay_of_two(_):
    return bool(by_replay("both end well", [True, False]))


def second_step_like_the_first(_):
    return is_proved(claim(f"{STEP} let pc = _PC; {STEP} assert _PC == pc;"))


def tiles_never_change(_):
    return is_proved(claim(f"let was = _Tiles[[0]].element; {STEP} assert _Tiles[[0]].element == was;"))


def a_copy_takes_one_step(_):
    idle = "if _MemoryCopyTemplate.active || !Is_MCOPY(word, length) then return; end;"
    return is_proved(claim(f"{idle} {STEP} assert _MemoryCopyTemplate.done <= 1;"))


def _proof_within(intent, name="Set", lemma=lambda _: None):
    text = """var _A: integer; var _AB: integer;
        func Set(a: integer) begin _AB = {}; end;
        func Caller(a: integer) begin Set(a); end;"""
    revisions = Revisions(*(Spec.from_sources({"spec.asl": text.format(each)}) for each in ("a", "Abs(a)")))
    call = Call.any(revisions.only_function(name))
    rules, within = Equivalence(revisions, SOLVER), Intent(changes_only=("_AB",))

    def callee(each):
        return rules.by_run(Same(each, intent=within), RunPlan(100), lemma, SOLVER)[0]

    return rules.by_run(Same(call, intent=intent), RunPlan(100), callee, SOLVER)[0]


def outside_a_failing_condition(_):
    when = f"func {CONDITION}(a: integer) => boolean begin assert a != -1; return a < 0; end;"
    return bool(_proof_within(Intent(when)))


def spared_by_a_prefix(_):
    return bool(_proof_within(Intent(changes_only=("_A",))))


def same_by_a_lemma_with_an_intent(_):
    return bool(_proof_within(None, "Caller"))


def a_tile_op_that_sets_the_ring(_):
    return ring_is_kept_with("_CurrentACR = 3;")


def a_tile_op_that_clears_its_fault(_):
    return ring_is_kept_with("SetFault(Fault_DataPage, _PC); SetFault(Fault_None, _PC);")


def a_split_loop_with_another_feed(_):
    """`u` feeds `t`, which feeds the result. The new revision also has one more loop."""
    text = """func F(n: integer {{0..999}}, x: bits(8)) => bits(8) begin var s = x; var t = x; var u = x;
        for i = 0 to n do s = s + t; t = t + u; u = u + {}; end; {} return s; end;"""
    texts = text.format(1, ""), text.format(2, "for i = 0 to n do u = u + 1; end;")
    return Comparison(Revisions(*(Spec.from_sources({"f.asl": e}) for e in texts)), SOLVER).of_name("F").same


def renumbered_although_a_number_is_tested(_):
    with suppress(Unsupported):
        return bool(Numbering(small("if index == 1 then total = 1; end;"), "Decode"))
    return False
