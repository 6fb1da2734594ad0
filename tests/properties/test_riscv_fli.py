import pytest
from hypothesis import given
from hypothesis import strategies as st

from concrete import riscv_fli as plain
from concrete.fli_vocabulary import FORMATS
from symbolic import riscv_fli as terms
from tests.properties.amdgpu.harness import Fault, any_words, assert_models_agree, assert_refutes
from tests.session import SOLVER
from tileproof.proving.engine import check
from tileproof.proving.fli_suite import MODELS, SUITE

PROPERTIES = {prop.name: prop for prop in SUITE.properties}


def fault(name, old, new, ids, formats="hsdq"):
    return Fault(name, terms, old, new, [f"fli.{letter}-{id}" for letter in formats for id in ids.split()])


FAULTS = [
    # Reported against LLVM (pull requests 68026 and 70411), Spike, RVVM, the draft of Zfa and QEMU.
    fault(
        "negated entries pass as entry 0", "sign, minus_one,", "sign, or_(dense, sparse),", "sound refusals"
    ),
    fault("min ignores the sign", "and_(not_(sign), or_(least,", "or_(least, and_(not_(sign),", "sound"),
    fault("Zvfh is not enough", "or_(hart.zfh, hart.zvfh)", "hart.zfh", "availability", "h"),
    fault("fli.d needs RV64", '"d": hart.d', '"d": and_(hart.d, hart.rv64)', "availability", "d"),
    fault("entry 3 is taken as normal", "power <= -fmt.bias", "power < -fmt.bias", "values complete", "h"),
    fault(
        "the box is checked at 32 bits",
        "bits.extract(register, fmt.width, flen - fmt.width)",
        "bits.extract(register, 32, flen - 32)",
        "boxing",
        "h",
    ),
    fault("Zfa is not needed", "and_(hart.zfa, needs", "and_(True, needs", "availability"),
    fault("Zfhmin is enough", "hart.zfh, hart.zvfh", "hart.zfh, hart.zfhmin, hart.zvfh", "availability", "h"),
    fault("3.5 is accepted", "eq(quarters, 3)", "False", "sound refusals"),
    fault(
        "zero is accepted",
        "or_(finite, named)",
        "or_(finite, named, and_(subnormal, eq(mantissa, 0)))",
        "refusals",
    ),
    fault("NaN payloads are ignored", "valid = and_(short,", "valid = and_(or_(short, special),", "refusals"),
    fault("subnormals are refused", "among(mantissa, (1, 2))", "False", "complete negation", "h"),
    fault(
        "entry 29 is padded with entry 28",
        "        return _pattern(fmt, 0, -1, 0)",
        "        power -= 1",
        "values",
        "h",
    ),
    fault("an entry is mistyped", "(2, 3, 4, 7, 8, 15, 16)", "(2, 3, 4, 6, 8, 15, 16)", "values complete"),
    fault(
        "five bits of exponent",
        "of_int(record.exponent, 6)",
        "of_int(record.exponent % 32, 6)",
        "record",
        "sdq",
    ),
    fault("the sign is not packed", "from_bool(record.sign)", "from_bool(False)", "record"),
    fault(
        "FNEG takes the absolute value",
        "_flip_sign(unbox(fmt, flen, register))",
        "unbox(fmt, flen, register) & (1 << fmt.width - 1) - 1",
        "negation",
    ),
    fault(
        "1.0 takes two instructions", "and_(opposite.valid, not_(own.valid))", "opposite.valid", "negation"
    ),
    fault(
        "a move decodes as FLI",
        "eq(_field(word, 20, 5), 1)",
        "among(_field(word, 20, 5), (0, 1))",
        "encoding",
    ),
    fault(
        "the box is zeros",
        "bits.ones(flen - pattern.width)",
        "bits.zeros(flen - pattern.width)",
        "boxing",
        "hsd",
    ),
    fault(
        "FLI negates",
        "_box(flen, constant(fmt, entry))",
        "_box(flen, _flip_sign(constant(fmt, entry)))",
        "boxing",
        "q",
    ),
]


@pytest.mark.parametrize("name", PROPERTIES)
def test_property_is_proved(name):
    assert [(r.verdict, r.scope) for r in check(PROPERTIES[name], MODELS, SOLVER)] == [
        ("proved", "all-shapes")
    ]


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_broken_model_is_refuted(fault):
    assert fault.refuted_by
    for name in fault.refuted_by:
        assert_refutes(PROPERTIES[name], fault, MODELS)


def test_every_property_has_a_broken_model():
    assert {name for fault in FAULTS for name in fault.refuted_by} == set(PROPERTIES)


def near_entries(width):
    """Random words are almost never entries, so most of these are entries, or boxed ones, or nearly so."""
    formats = [fmt for fmt in FORMATS.values() if fmt.width <= width]
    words = [plain.load(fmt, width, entry) for fmt in formats for entry in range(32)]
    own = words[-32:] + [word ^ 1 << width - 1 for word in words[-32:]]
    return st.sampled_from(own) | st.sampled_from(words) | any_words(width)


@pytest.mark.parametrize("name", PROPERTIES)
@given(data=st.data())
def test_models_agree(name, data):
    assert_models_agree(PROPERTIES[name], MODELS, data, near_entries)
