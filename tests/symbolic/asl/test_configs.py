"""Setting a `config` from outside."""

import pytest

from concrete.errors import InputError
from symbolic.asl.configs import configured
from symbolic.asl.executor import Executor
from symbolic.asl.spec import Spec
from symbolic.terms.dag import Bits

TEXT = """type Mode of enumeration { Fast, Slow };
type Other of enumeration { Third };
config LANES: integer {-2..8} = // it was = 3;
    2 +
    2;
config MODE: Mode = Fast; config MASK: bits(4) = Ones{4};
config ON: boolean = FALSE; config NAME: string = "a;b"; config RATE: real = 1.0;
constant FIXED = 1;
let TWICE = 2 * LANES;
func LANES() => integer begin return TWICE; end;
"""
SPEC = Spec.from_sources({"a.asl": TEXT})


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("LANES", "0x8", 8),
        ("LANES", " -2", -2),
        ("MODE", "Slow", 1),
        ("MASK", "'01 10'", Bits(4, 6)),
        ("ON", "TRUE", True),
        ("NAME", r'"x\"; // y"', 'x"; // y'),
        ("RATE", "-0.5", -0.5),
    ],
)
def test_a_config_takes_the_value_and_nothing_else_moves(name, text, value):
    spec = configured(SPEC, {name: text})
    assert Executor(spec).initial(name) == value
    assert [n for n in spec.declarations if spec.fingerprint(n) != SPEC.fingerprint(n)] == [name]
    assert [d.line for d in spec.declared_in("a.asl")] == [d.line for d in SPEC.declared_in("a.asl")]


def test_what_is_computed_from_configs_follows():
    executor = Executor(configured(SPEC, {"LANES": "3", "MODE": "Slow"}))
    assert (executor.initial("TWICE"), executor.initial("MODE")) == (6, 1)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("lanes", "1", "did you mean LANES"),
        ("FIXED", "1", "a.asl:8: FIXED is declared with `constant`"),
        ("LANES", "9", r"LANES is integer \{-2..8\}, and cannot be"),
        ("LANES", "9" * 5000, "LANES is integer"),
        ("LANES", "TRUE", "LANES is integer"),
        ("MODE", "Third", "MODE is Mode"),
        ("MASK", "'101'", r"MASK is bits\(4\)"),
        *(("LANES", text, "literal") for text in ["", "1 + 1", "FIXED", "1; var x = 2", "--1", "1 //"]),
        ("NAME", '"a\nb"', "literal"),
        ("NAME", '"a" ++ "b"', "literal"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_setting_is_refused_by_name(name, text, message):
    with pytest.raises(InputError, match=message):
        configured(SPEC, {name: text})
