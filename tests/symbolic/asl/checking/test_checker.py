"""What a `Checker` reads and resolves, and how it fares on whole specs."""

import os
import re
from pathlib import Path

import pytest

from concrete.errors import InputError
from symbolic.asl import stdlib
from symbolic.asl.checking.checker import Checker
from symbolic.asl.checking.library import LIBRARY
from symbolic.asl.errors import AslError
from symbolic.asl.folders import read_source
from symbolic.asl.spec import Spec

EXAMPLE = Path(__file__).parents[4] / "examples/spec"
TEXT = """type T of bits(8) {[3:0] Mode}; type Colour of enumeration {Red, Green}; var _G: integer;
func Mode(x: integer) => integer begin return x; end;
func odd(n: integer) => boolean begin return TRUE; end;
func Over(n: integer) => integer begin return n; end;
func Over(b: boolean) => integer begin return 7; end;
impdef func Pick() => integer begin return _G; end;
implementation func Pick() => integer begin return 0; end;
accessor Reg() <=> value: T begin getter return Zeros{8}; end; setter pass; end; end;
"""


def spec_of(text):
    return Spec.from_sources({"spec.asl": text})


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("let odd = TRUE; - = odd;", set()),
        ("var t: T; - = t.Mode;", {("T", 1, "")}),
        ("- = Over(TRUE);", {("Over", 5, "")}),
        ("- = Over(Abs(_G));", {("Over", 4, ""), ("_G", 1, "")}),
        ("- = Over(Generated());", set()),
        ("- = Mode(Generated());", {("Mode", 2, "")}),
        ("- = Pick();", {("Pick", 7, "")}),
        ("- = Red;", {("Colour", 1, "")}),
        ("- = Reg();", {("Reg", 8, "getter")}),
        ("Reg() = Zeros{8};", {("Reg", 8, "setter")}),
        ("Reg().Mode = Zeros{4};", {("Reg", 8, "getter"), ("Reg", 8, "setter")}),
    ],
)
def test_references_are_resolved_not_spelt(body, expected):
    spec = spec_of(f"{TEXT}func F() begin {body} end;")
    found = Checker(spec, lenient=True).references(spec.declarations["F"][0])
    assert {(each.name, each.line, half) for each, half in found} == expected


def test_generated_names_have_any_type_and_hide_no_other_slip():
    text = """readonly func F(form: Form, n: integer{0..3}) => bits(4) begin
        let local: integer{0..1} = Field(form, Field_A) + WIDTH;
        case form.kind of when Kind_A => return Zeros{WIDTH}; otherwise => Trap(local); end;
    end;
    func G() begin - = F(Decode(), 4); end;"""
    checker = Checker(spec_of(text), lenient=True)
    assert checker.undeclared(["F"]) == {"Form", "Field", "Field_A", "WIDTH", "Kind_A", "Trap"}
    with pytest.raises(AslError, match=r"spec\.asl:5: type error: `n` of `F`"):
        checker.check(["G"])
    with pytest.raises(AslError, match=r"spec\.asl:1: the type `Form` is not defined"):
        Checker(spec_of(text)).check(["F"])


def test_only_the_signatures_and_types_that_are_used_are_read():
    checker = Checker(
        spec_of("""func F() => integer begin return G(1); end;
        func G(x: integer) => integer begin not even ASL; end;
        type Unused of nor this;""")
    )
    checker.check(["F", "Removed"])
    with pytest.raises(AslError, match=r"spec\.asl:2: syntax error"):
        checker.check(["G"])


def test_locals_of_one_name_in_two_functions_do_not_share_a_range():
    loop = "begin for k = 0 to n do let x: integer{0..4} = k + 1; end; end;"
    checker = Checker(spec_of(f"func Wide(n: integer{{0..9}}) {loop} func Narrow(n: integer{{0..3}}) {loop}"))
    with pytest.raises(AslError):
        checker.check(["Wide"])
    checker.check(["Narrow"])


def test_an_endless_chain_of_definitions_is_bad_input():
    chain = "".join(f"constant C{n} = C{n + 1};" for n in range(5000))
    with pytest.raises(AslError, match="too long a chain"):
        Checker(spec_of(f"{chain} constant C5000 = 0;")).check(["C0"])


def test_the_library_is_the_one_that_the_executor_runs():
    assert {name: len(each) for name, each in LIBRARY.items()} == {
        name: len(each) for name, each in stdlib._LIBRARY.items()
    }
    assert all(Checker(Spec()).routines(name) for name in LIBRARY)


def test_the_example_spec_is_valid_until_a_function_that_writes_is_called_readonly():
    spec = Spec.load(EXAMPLE)
    Checker(spec).check(spec.declarations)
    file = spec.declarations["Count"][0].file
    edited = spec.with_source(file, spec.sources[file].replace("func Count(", "readonly func Count("))
    with pytest.raises(AslError, match="`Count` is `readonly`"):
        Checker(edited).check(["Count"])


def test_the_reference_spec_is_valid(pto_spec):
    spec = Spec.load(pto_spec)
    assert "DecodeScalarForm" in Checker(spec, lenient=True).undeclared(spec.declarations)


def test_the_programs_of_herdtools7():
    """Those that its transcripts run as ASL1 with the default rules."""
    if not os.environ.get("HERDTOOLS7"):
        pytest.skip("needs ASLRef's test programs: set HERDTOOLS7 to a checkout of herdtools7")
    valid, refused = {}, set()
    for transcript in Path(os.environ["HERDTOOLS7"], "asllib/tests").glob("*.t/run.t"):
        runs = re.findall(
            r"^  \$ aslref (?:--no-exec )?(\S+)\n((?:  (?!\$).*\n)*)", transcript.read_text(), re.M
        )
        for name, said in runs:
            if (path := transcript.with_name(name)).exists():
                valid[path] = "[1]" not in said or "Dynamic error" in said
    for path in valid:
        try:
            spec = spec_of(read_source(path))
            Checker(spec).check(spec.declarations)
        except InputError:
            refused.add(path)
    assert sum(valid.values()) > 600 and len(refused) > 350
    assert [path for path in refused if valid[path]] == []
    missed = [path for path in valid if not valid[path] and path not in refused]
    assert len([path for path in missed if "\t" not in read_source(path)]) <= 15  # a tab is read as a blank
