"""Changes that alter behaviour, and that a careless rule would sign off."""

import pytest

from tests.symbolic.equivalence.support import OLD, RIGHT, WRONG, cases, revision
from tests.tileproof.pto.decoded import BUILT
from tests.tileproof.pto.example import SPEC, edited
from tests.tileproof.signoff.support import definitions, row, verdicts, write


@pytest.fixture
def programs(signoff):
    def sign(text, which=RIGHT, *more):
        for name, side in (("old.asl", OLD), ("new.asl", which)):
            write(name, revision(text, side).sources["spec.asl"])
        return signoff("old.asl", "new.asl", *more)

    return sign


UNCALLED = cases(
    local_spelt_like_a_cycle="""
        func even(n: integer) => boolean recurselimit 99
        begin if n <= 0 then return «TRUE ¦ !FALSE ¦ FALSE»; end; return odd(n - 1); end;
        func odd(n: integer) => boolean recurselimit 99
        begin if n <= 0 then return FALSE; end; return even(n - 1); end;
        func G(x: integer) => boolean begin let odd = x MOD 2 == 1; return odd; end;""",
    bit_field="""
        type T of bits(8) { [3:0] Mode { [0] a } };
        func Mode(x: integer) => integer begin return «x + 1 ¦ 1 + x ¦ x + 2»; end;
        func Field(t: T) => bits(4) begin return t.Mode; end;""",
    overload="""
        func F(n: integer{0..7}) => integer begin return «n ¦ n + 0 ¦ n + 1»; end;
        func F(b: boolean) => integer begin return 7; end;
        func Caller() => integer begin return F(TRUE); end;""",
    setter="""
        var held: integer;
        accessor A() <=> v: integer begin getter return held; end; setter held = «v ¦ v + 0 ¦ -v»; end; end;
        func Reader() => integer begin return A(); end;""",
    default="""
        impdef func Pick(a: integer{0..7}) => integer begin return «a ¦ a + 0 ¦ a + 1»; end;
        implementation func Pick(a: integer{0..7}) => integer begin return 0; end;
        func Picked(a: integer{0..7}) => integer begin return Pick(a); end;""",
    helper_of_a_default="""
        func Help(a: integer) => integer begin return if a == 5 then «1 ¦ 2 - 1 ¦ 2» else 0; end;
        impdef func Pick(a: integer{0..7}) => integer begin return Help(a); end;
        implementation func Pick(a: integer{0..7}) => integer begin return Help(0); end;
        func Picked(a: integer{0..7}) => integer begin return Pick(a); end;""",
    constant_spelt_like_a_field="""
        constant size = «4 ¦ 2 + 2 ¦ 5»;
        type R of record { size: integer };
        func Get(r: R) => integer begin return r.size; end;""",
    no_longer_called="""
        func Half(n: integer) => integer begin return n DIVRM «2 ¦ (1 + 1) ¦ 3»; end;
        func G(n: integer) => integer begin return «Half(n) ¦ n DIVRM 2»; end;""",
)


@pytest.mark.parametrize(**UNCALLED)
def test_what_nothing_calls_is_judged_by_itself(programs, text):
    assert programs(text, WRONG)[0] == 1
    assert programs(text, RIGHT)[0] == 0


def test_an_uncalled_overload_that_takes_less_is_not_signed_off(programs):
    text = """func F(n: integer{0..«7 ¦ 3»}) => integer begin return n; end;
        func F(b: boolean) => integer begin return 7; end;
        func Caller() => integer begin return F(TRUE); end;"""
    status, record = programs(text)
    assert status == 3 and record["definitions"][0]["exposed"] == ["F"]


def test_a_function_that_nothing_calls_is_not_renamed_for_free(programs):
    text = """func «First ¦ Second»(n: integer) => integer begin return n; end;
        func G(n: integer) => integer begin let «First ¦ Second» = n; return «First ¦ Second»; end;"""
    assert programs(text)[0] in (1, 3)


def test_a_changed_default_differs_though_its_callers_do_not(programs):
    text = UNCALLED["argvalues"][UNCALLED["ids"].index("default")]
    record = programs(text, WRONG)[1]
    assert definitions(record) == {"Pick": "differs"} and not verdicts(record)
    assert programs(text, WRONG, "--op", "Pick")[0] == 1


@pytest.mark.parametrize(
    **cases(
        at_once="func F(x: integer) => integer begin assert FALSE; return «x ¦ x + 1»; end;",
        in_a_callee="""func Stop(x: integer) begin assert x != x; end;
            func F(x: integer) => integer begin Stop(x); return «x ¦ x + 1»; end;""",
        in_a_loop="""func F(x: integer) => integer
            begin for i = 0 to 3 do assert i < 2; end; return «x ¦ x + 0»; end;""",
        at_every_width="""func F{N: integer{1..2}}(x: bits(N)) => bits(N)
            begin assert N > 2; return «x ¦ NOT x»; end;""",
        below_a_guard="""func Broken(x: integer) => integer begin assert FALSE; return «x ¦ x + 1»; end;
            func F(x: integer) => integer begin return if x > 0 then Broken(x) else 0; end;""",
        above_the_edit="""func G(x: integer) => integer begin return «x ¦ x + 1»; end;
            func F(x: integer) => integer begin let y = G(x); assert y != y; return y; end;""",
    )
)
def test_what_fails_on_every_input_is_vacuous(programs, text):
    status, record = programs(text)
    assert (status, verdicts(record)) == (3, {"F": "vacuous"})


def test_a_handler_that_always_fails_hides_no_change(signoff):
    broken = edited(("    var difference =", "    assert FALSE;\n    var difference ="))
    status, record = signoff(broken, edited(("subtrahend]], y, x)", "subtrahend]], y, 0)"), spec=broken))
    assert (status, verdicts(record)) == (3, {"TSUB": "vacuous"})


COUNTING = "var n: integer = 0; func Next() => integer begin n = n + 1; return n; end;"


@pytest.mark.parametrize(
    **cases(
        swapped=COUNTING + "«let a = Next(); let b = Next(); ¦ let b = Next(); let a = Next();»"
        "func main() => integer begin println a, b; return 0; end;",
        renamed=COUNTING + "let «a ¦ z» = Next(); let b = Next();"
        "func main() => integer begin println «a ¦ z», b; return 0; end;",
        printing="func Say(n: integer) => integer begin println n; return n; end;"
        "«var a = Say(1); var b = Say(2); ¦ var b = Say(2); var a = Say(1);» func F() begin pass; end;",
    )
)
def test_an_order_that_asl_leaves_open_is_unsupported(programs, text):
    status, record = programs(text)
    assert status == 3 and "unsupported" in definitions(record).values()
    assert programs(text, OLD)[0] == 0


def test_each_kind_of_change_to_a_function_is_decided(programs):
    text = "func F(x: integer) => integer begin «¦ ¦ assert x != 98765;» return «x ¦ x + 1»; end;"
    only_result, both = (row(programs(text, which)[1], "F") for which in (RIGHT, WRONG))
    assert only_result["changes"] == ["result"] and "undecided" not in only_result
    assert sorted(both["changes"]) == ["result", "spec error introduced"] and "undecided" not in both


DECODING = "    if length_bits != 16 then return 6; end;"
EARLY = (
    "    case DecodeScalarForm(",
    "    if instruction[3:0] == '1111' then Trap(Fault_IllegalInstruction, _PC); return FALSE; end;\n"
    "    case DecodeScalarForm(",
)


@pytest.mark.parametrize(
    "effect",
    ["_Link = _Link + 1;", "println length_bits;", "assert instruction[3:0] != '1111';"],
    ids=["writes", "prints", "fails"],
)
def test_a_decoder_is_not_taken_for_pure_or_total(signoff, effect):
    """The new dispatcher refuses some words as the old one did, but no longer asks the decoder first."""
    assert signoff(BUILT, edited(EARLY, spec=BUILT))[0] in (0, 3)
    old = edited((DECODING, f"    {effect}\n{DECODING}"), spec=BUILT)
    twice = (
        "    case DecodeScalarForm(",
        "    - = DecodeScalarForm(instruction, length_bits);\n    case DecodeScalarForm(",
    )
    assert signoff(old, edited(EARLY, spec=old))[0] in (1, 3)
    assert signoff(old, edited(twice, spec=old))[0] in ((0,) if "assert" in effect else (1, 3))


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (("func Count(", "readonly func Count("), "readonly"),
        (
            ("    var counted =", "    if FALSE then Missing(); end;\n    var counted ="),
            "`Missing` is not defined",
        ),
        (("    var counted =", "    if FALSE then - = origin + TRUE; end;\n    var counted ="), "type error"),
        (("func BundlePad()", "func BundlePad(unused: boolean)"), "BundlePad"),
    ],
)
def test_invalid_asl_is_bad_input(signoff, edit, said):
    assert signoff(SPEC, edited(edit))[0] == 2
    assert "in new: asl/" in signoff.errors and said in signoff.errors


def test_a_change_may_mend_invalid_asl(signoff):
    assert signoff(edited(("func Count(", "readonly func Count(")), SPEC)[0] == 0


def test_a_carriage_return_does_not_end_a_comment(signoff):
    hidden = edited(
        (
            "    Deliver(destination, result);\nend;\n\n// TINSERT",
            "    // note\r    Deliver(destination, result);\nend;\n\n// TINSERT",
        )
    )
    assert verdicts(signoff(SPEC, hidden, "--no-properties")[1]) == {"TEXTRACT": "differs"}
