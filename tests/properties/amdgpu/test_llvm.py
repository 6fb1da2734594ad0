"""The plain model against every row recorded from LLVM 19."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import example, given

from concrete.amdgpu import banks, bus, llt, offsets, waterfall, widening
from concrete.amdgpu.vocabulary import (
    M0,
    NO_TYPE,
    Bank,
    BusOperand,
    BusVerdict,
    Extension,
    LowLevelType,
    OperandKind,
    Rule,
    ValuForm,
)
from symbolic.amdgpu import banks as bank_terms
from symbolic.amdgpu import bus as bus_terms
from symbolic.amdgpu import waterfall as waterfall_terms
from tests.properties.amdgpu import mir
from tests.properties.amdgpu.harness import any_words

DATA = Path(__file__).parents[2] / "data" / "amdgpu_llvm19.jsonl"
ROWS = [json.loads(line) for line in DATA.read_text().splitlines()]
RULES = {
    **dict.fromkeys(("G_ADD", "G_AND", "G_OR", "G_XOR"), Rule.INTEGER),
    **dict.fromkeys(("G_MERGE_VALUES", "G_BUILD_VECTOR"), Rule.MERGE),
    "G_PHI": Rule.PHI,
    "G_FADD": Rule.FLOAT,
    "G_FCMP": Rule.FLOAT_COMPARE,
    "G_SELECT": Rule.SELECT,
    "eq": Rule.EQUALITY,
    "slt": Rule.ORDER,
}
FORMS = {
    "_e32": ValuForm.VOP2,
    "mk_f32": ValuForm.MADMK,
    "rev_b64": ValuForm.SHIFT64,
    "rev_i64": ValuForm.SHIFT64,
    "writelane_b32": ValuForm.WRITELANE,
}
VERDICTS = {
    None: BusVerdict.LEGAL,
    "invalid operand for instruction": BusVerdict.ENCODING,
    "literal operands are not supported": BusVerdict.NO_LITERALS,
    "only one unique literal operand is allowed": BusVerdict.TWO_LITERALS,
    "invalid operand (violates constant bus restrictions)": BusVerdict.OVER_LIMIT,
}
SPECIAL = {
    "m0": M0,
    "vcc": BusOperand(OperandKind.SGPR_PAIR, 106),
    "vcc_lo": BusOperand(OperandKind.SGPR, 106),
    "exec_lo": BusOperand(OperandKind.SGPR, 126),
}


def rows(kind):
    return [row for row in ROWS if row["kind"] == kind]


def generation(row):
    return int(row["cpu"][3:-2])


def bank(name):
    return Bank[name.upper()]


def type_of(text):
    return LowLevelType(*[0, *map(int, re.findall(r"\d+", text))][-2:])


def operand(text):
    if text in SPECIAL:
        return SPECIAL[text]
    if text.startswith("0x"):
        return BusOperand(OperandKind.LITERAL, int(text, 16))
    if register := re.match(r"(v\[?|s\[?)(\d+)", text):
        return BusOperand(
            {"s": OperandKind.SGPR, "s[": OperandKind.SGPR_PAIR}.get(register[1], OperandKind.VGPR),
            int(register[2]),
        )
    return BusOperand(OperandKind.INLINE, 0)


def test_these_tests_cover_every_row():
    counts = {"bank": 265, "constant_bus": 1089, "waterfall": 18, "extend": 21, "unpack": 10}
    counts |= {"half_type": 3, "load96": 18, "vector_index": 40, "sext_inreg": 5}
    assert Counter(row["kind"] for row in ROWS) == counts


@pytest.mark.parametrize("model", [banks, bank_terms], ids=["plain", "terms"])
def test_banks(model):
    def mapped(text, to):
        return f"s{model.boolean_size(to)}" if text == "s1" else text

    for row in rows("bank"):
        rule, size = RULES[row.get("predicate") or row["opcode"]], type_of(row["operand_types"][-1]).size
        result, operands = model.assign(rule, size, list(map(bank, row["operand_banks"])), True)
        assert result == bank(row["result_bank"]), row
        assert operands == tuple(map(bank, row["mapped_operand_banks"])), row
        assert mapped(row["type"], result) == row["mapped_type"], row
        assert list(map(mapped, row["operand_types"], operands)) == row["mapped_operand_types"], row


@pytest.mark.parametrize("model", [bus, bus_terms], ids=["plain", "terms"])
def test_constant_bus(model):
    for row in rows("constant_bus"):
        form = next((form for end, form in FORMS.items() if row["opcode"].endswith(end)), ValuForm.VOP3)
        implicit = ["vcc"] if row["opcode"] == "v_div_fmas_f32" else []
        found = model.verdict(generation(row), form, list(map(operand, row["sources"] + implicit)))
        assert (found, found == BusVerdict.LEGAL) == (VERDICTS[row["error"]], row["accepted"]), row


@pytest.mark.parametrize("model", [waterfall, waterfall_terms], ids=["plain", "terms"])
def test_waterfall_compares(model):
    for row in rows("waterfall"):
        compares = model.compare_sizes(row["divergent_operand_bits"])
        assert (compares, sum(compares) // 32) == (row["compare_bits"], row["readfirstlanes"]), row


@given(any_words(32), any_words(64))
def test_extensions(source, junk):
    for row in rows("extend"):
        kind, size, origin = (
            Extension(row["opcode"][2:].lower()),
            type_of(row["source_type"]).size,
            bank(row["source_bank"]),
        )
        assert widening.extend(kind, size, origin, source, junk) == mir.run(row["mir"], [source] * 2, junk), (
            row
        )
        assert banks.assign(Rule.EXTEND, size, [origin], True).result == bank(row["result_bank"]), row


@given(any_words(32), any_words(32))
def test_packed_arithmetic(a, b):
    for row in rows("unpack"):
        op = row["opcode"][2:].lower()
        assert widening.extension_for(op).value == row["extension"]
        assert widening.packed(op, a, b) == mir.run(row["mir"], [a, b]), row


@given(any_words(64))
@example(1 << 32)
def test_sext_inreg_is_modelled_as_llvm_lowers_it(value):
    for row in rows("sext_inreg"):
        assert widening.sext_inreg(value, row["width"]) == mir.run(row["mir"], [value])
        assert widening.sext_inreg_corrected(value, row["width"]) == mir.signed(value, row["width"]) % 2**64


def test_the_corrected_sext_inreg_differs_on_the_miscompiled_rows():
    for row in rows("sext_inreg"):
        assert (
            widening.sext_inreg_corrected(1 << 32, row["width"]) == mir.run(row["mir"], [1 << 32])
        ) == row["correct"]


def test_vector_indices():
    for row in rows("vector_index"):
        ty = type_of(row["vector_type"])
        access = ty.size, ty.elements, bank(row["index_bank"]), row["base"] % 2**32, row["offset"] % 2**32
        emitted, corrected = offsets.vector_index(*access), offsets.vector_index_corrected(*access)
        assert emitted == (row["waterfall"], row["add_in_loop"], tuple(row["dword_indices"])), row
        assert list(corrected.dwords) == row["expected_dword_indices"], row
        assert (emitted == corrected) == row["correct"], row


def test_half_types():
    for row in rows("half_type"):
        assert [llt.half(type_of(row["type"]))] * 2 == list(map(type_of, row["part_types"]))


def test_96_bit_loads():
    for row in rows("load96"):
        first, second, _ = llt.load96(generation(row), type_of(row["type"]), row["align"])
        assert [ty for ty in (first, second) if ty != NO_TYPE] == list(map(type_of, row["load_types"]))
