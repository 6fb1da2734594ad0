"""Long chains of tests, huge numbers and empty vectors."""

import pytest

from symbolic.asl import machine, operators, statements
from symbolic.asl.errors import AslError, UnsupportedAsl
from symbolic.terms.dag import subterms
from tests.symbolic.asl.support import assert_agree, executor, free_integer, free_run, printed
from tileproof.cli import main

STATE = """var g: integer; type Stop of exception {-};
    func Bump() => integer begin g = g + 1; return g; end;"""
ARMS = ["return {n};", "y = {n}; g = y;", "assert x != {n}; g = -1;", "y = 2 * x;", "return y;", "pass;"]


def _chain(form, count, subject="x", arms=ARMS):
    """Its tests overlap, so that their order matters."""
    tests = [f"{n}..{n + 1}" for n in range(0, 2 * count, 2)][::-1][::2] + [f"{n}" for n in range(count // 2)]
    bodies = [arms[n % len(arms)].format(n=n) for n in range(count)]
    if form == "case":
        whens = (f"when {t} where {subject} != 5 => {b}" for t, b in zip(tests, bodies, strict=True))
        body = f"case x of {' '.join(whens)} end;"
    elif form == "if":
        whens = (f"{subject} IN {{{t}}} then {b}" for t, b in zip(tests, bodies, strict=True))
        body = f"if {' elsif '.join(whens)} else g = 7; end;"
    else:
        joined = f" {form} ".join(f"{subject} IN {'!' * (form == '&&')}{{{t}}}" for t in tests)
        body = f"if {joined} then y = 3; end;"
    return executor(f"{STATE} func F(x: integer) => integer begin var y: integer; {body} return y - 1; end;")


FORMS = ["case", "if", "||", "&&"]


@pytest.mark.parametrize("subject", ["x", "(x + Bump())", "(24 DIVRM x)"])
@pytest.mark.parametrize("arms", [ARMS, [*ARMS, "throw Stop {{-}};"]], ids=["returns", "throws"])
@pytest.mark.parametrize("form", FORMS)
def test_a_long_chain_ends_as_on_constants(form, arms, subject, monkeypatch):
    for module in (machine, operators, statements):
        monkeypatch.setattr(module, "LONG_CHAIN", 4)
    program, points = _chain(form, 22, subject, arms), [(x,) for x in range(-1, 47)]
    assert_agree(program, "F", [free_integer("x", -1, 46)], points, observed=["g"])


@pytest.mark.parametrize("form", FORMS)
def test_the_terms_of_a_long_chain_grow_about_as_it_does(form):
    def size(count):
        value = _chain(form, count, arms=ARMS[:2]).call(free_run(), {}, "F", [free_integer("x", 0, 1 << 20)])[
            0
        ]
        return sum(len(term.args) for term in subterms([value]))

    assert size(1200) < 2.5 * size(600)


def test_a_long_chain_of_tests_that_act_is_refused():
    with pytest.raises(UnsupportedAsl, match="more than 1024 tests"):
        _chain("if", 1026, "Bump()").call(free_run(), {}, "F", [free_integer("x", 0, 9)])


def test_a_number_may_be_long_but_not_endless():
    assert printed(f"print {'9' * 5000} + 1;") == "1" + "0" * 5000
    with pytest.raises(AslError, match="more than 100000 digits"):
        printed(f"print {'9' * 100_001};")


@pytest.mark.parametrize(
    "body",
    [
        "println '', @; return 0;",
        f"return {'7' * 5000}@;",
        f"return x as integer {{@..{'7' * 5000}}};",
        "println 2 ^ 20000; return 2 ^ 20000 + @;",
    ],
    ids=lambda body: body[:12],
)
def test_such_a_change_is_shown(body, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for digit in "12":
        text = f"func F(x: integer {{0..3}}) => integer begin {body} end;"
        (tmp_path / f"{digit}.asl").write_text(text.replace("@", digit))
    assert main(["signoff", "1.asl", "2.asl", "-j1", "--no-cache"]) == 1
