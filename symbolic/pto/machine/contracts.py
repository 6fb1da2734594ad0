"""Claims that an instruction does what its `InstructionContract` functions say.

No decoder calls those functions. Each is tied to execution by its name, and by the names and types of its
parameters. One that fits no rule here, and that no tied one calls, is reported as not checked.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from concrete.pto import profile
from symbolic.asl.operation import Header, header
from symbolic.asl.spec import Spec
from symbolic.pto.machine.encodings import FORMALS, Encoding, Encodings, accepts, identifier, value_of
from symbolic.pto.spec.records import Field, instructions

_NAME = re.compile(rf"{profile.CONTRACT}([A-Za-z0-9]+)_(\w+)")


class Contract(NamedTuple):
    function: str
    subject: str
    header: Header


class Contracts:
    def __init__(self, spec: Spec, encodings: Encodings, added: Collection[str]) -> None:
        """A function Excused_<mnemonic>, among those `added` to the spec, says what a claim leaves out."""
        self.all: dict[str, list[Contract]] = {}
        """Those with parameters, by the identifier of their mnemonic."""
        for name, declared in spec.declarations.items():
            parts = _NAME.fullmatch(name)
            if parts and declared[0].kind == "func" and (signature := header(declared[0])).arguments:
                self.all.setdefault(parts[2], []).append(Contract(name, parts[1], signature))
        self.claims = {
            op: text
            for op, own in encodings.of.items()
            if (text := _claim(spec, own, self.all.get(identifier(op), []), added))
        }
        """The ASL of each instruction's claim."""


def claim_of(op: str) -> str:
    return f"ContractsAgree_{identifier(op)}"


def _claim(
    spec: Spec, encodings: list[Encoding], contracts: list[Contract], added: Collection[str]
) -> str | None:
    op = encodings[0].mnemonic
    clauses = re.findall(profile.CLAUSE, spec.sources[instructions(spec)[op].file])
    own = _Operands(encodings[0], {each.subject: each for each in contracts}, str(clauses))
    before, stated, after = list[str](), list[str](), list[str]()
    for n, each in enumerate(contracts):
        if each.subject == profile.MATCHES:
            stated.append(f"assert {each.function}({profile.OPERATION_OF_WORD});")
        elif len(encodings) == 1 and (call := own.call(each)):
            if each.subject.endswith("Legal"):
                stated += own.legality(each, call)
                after.append(f"assert {call};")
            elif observed := own.observed(each):
                before.append(f"let said_{n} = {call};")
                after.append(observed.format(said=f"said_{n}"))
    if not (stated or after):
        return None
    running = [
        *(f"if !{profile.SOURCE_IS_LEGAL}({each}) then return; end;" for each in own.sources),
        *(f"if {each} then return; end;" for each in own.unless),
        *before,
        f"- = {profile.STEP}(word, length);",
        f"if {profile.LAST_FAULT} != {profile.NO_FAULT} then return; end;",
        *after,
    ]
    # A contract may assert that the word keeps its constraints.
    accepted = " || ".join(accepts(each.form, each.pattern) for each in encodings)
    head = [each for each in stated if "Legal" in each], [each for each in stated if "Legal" not in each]
    lines = [*head[0], f"if !({accepted}) then return; end;", *head[1], *(running if after else ())]
    if (excused := f"Excused_{identifier(op)}") in added:
        lines.insert(0, f"if {excused}(word, length) then return; end;")
    return "\n".join([f"func {claim_of(op)}({FORMALS})", "begin", *(f"    {each}" for each in lines), "end;"])


class _Operands:
    """What the parameters of one encoding's contracts stand for, as ASL."""

    def __init__(self, encoding: Encoding, contracts: dict[str, Contract], clauses: str) -> None:
        self._encoding, self._contracts, self._clauses = encoding, contracts, clauses
        registers = f"{profile.SOURCE_FIELD}|{profile.DESTINATION_FIELD}"
        self._others = [each for each in encoding.form.fields if not re.fullmatch(registers, each.name)]
        self.sources: dict[str, None] = {}
        """The selectors of the registers that are read."""
        self.unless: dict[str, None] = {}
        """Conditions under which the contracts do not have all the operands."""

    def call(self, contract: Contract) -> str | None:
        given = [self._argument(name, of, contract) for name, of in contract.header.arguments.items()]
        return f"{contract.function}({', '.join(filter(None, given))})" if all(given) else None

    def _argument(self, name: str, of: str, contract: Contract) -> str | None:
        if of == profile.WORD_TYPE:
            return self._word(name, contract)
        if (converter := self._contracts.get(profile.CONVERTERS.get(name, ""))) and converter is not contract:
            return self.call(converter)
        if not (field := self._field(name, of, contract)):
            return None
        return value_of(field) if of.startswith("bits") else f"UInt({value_of(field)})"

    def _field(self, name: str, of: str, contract: Contract) -> Field | None:
        """By the parameter's name, or else the only field of its width."""
        spelt = profile.CONTRACT_FIELDS.get(name) or profile.CONTRACT_FIELDS.get(contract.subject)
        named = self._encoding.field(spelt or name.removeprefix("encoded_"))
        fitting = [
            e for e in ([named] if named else [] if spelt else self._others) if of == f"bits({e.width})"
        ]
        return fitting[0] if len(fitting) == 1 else named if of.startswith("integer") else None

    def _word(self, name: str, contract: Contract) -> str | None:
        for origin in profile.CONTRACT_OPERANDS.get(
            f"{contract.subject}.{name}"
        ) or profile.CONTRACT_OPERANDS.get(name, ()):
            if origin == profile.PC:
                return origin
            if origin == profile.IMMEDIATE:
                return self._immediate()
            if (field := self._encoding.field(origin)) or origin.isdecimal():
                self.sources[selector := f"UInt({value_of(field)})" if field else origin] = None
                modifier = self._encoding.field(profile.MODIFIER)
                if modifier and profile.MODIFIER not in map(
                    profile.CONTRACT_FIELDS.get, contract.header.arguments
                ):
                    self.unless[f"!IsZero({value_of(modifier)})"] = None
                return f"{profile.READ_SOURCE}({selector})"
        return None

    def _immediate(self) -> str | None:
        fields = [each for each in self._others if re.fullmatch(profile.IMMEDIATE, each.name)]
        if len(fields) != 1:
            return None
        is_signed = fields[0].signedness == "signed"
        if fields[0].signedness not in ("signed", "unsigned"):  # then only a clause can say
            is_signed = bool(re.search(r"\bsign(ed|-extend)", self._clauses))
            self.unless |= {} if is_signed else {f"SInt({value_of(fields[0])}) < 0": None}
        value, shift = (
            f"{'Sign' if is_signed else 'Zero'}Extend{{64}}({value_of(fields[0])})",
            self._encoding.field(profile.SHIFT),
        )
        return f"LSL({value}, UInt({value_of(shift)}))" if shift else value

    def legality(self, contract: Contract, call: str) -> Iterator[str]:
        """A test of one field must allow just the values that the record lists."""
        field = self._field(*next(iter(contract.header.arguments.items())), contract)
        for each in self._encoding.form.constraints:
            if field and each.field == field.name and each.values:
                yield f"assert {call} == (UInt({value_of(field)}) IN {{{', '.join(map(str, each.values))}}});"

    def observed(self, contract: Contract) -> str | None:
        """A statement about the state after the step, with a place for what the contract said."""
        subject, op = contract.subject, self._encoding.mnemonic
        place = profile.CONTRACT_RESULTS.get(f"{subject}.{op}") or profile.CONTRACT_RESULTS.get(subject)
        if not place or profile.SUPERSEDED.get(subject) in self._contracts:
            return None
        said = "{said}"
        if subject.endswith("LogicalValue") or contract.header.result == "boolean":
            truth = said if contract.header.result == "boolean" else f"!IsZero({said})"
            said = f"(if {truth} then 1 else 0)[63:0]"
        if not re.fullmatch(profile.DESTINATION_FIELD, place):
            return f"assert {place} == {said};"
        written = [e for e in self._encoding.form.fields if re.fullmatch(profile.DESTINATION_FIELD, e.name)]
        selectors = {each.name: f"UInt({value_of(each)})" for each in written} or {
            profile.DESTINATION: profile.PUSHES
        }
        if place not in selectors:
            return None
        if len(selectors) == 2:  # the later write would hide the earlier
            self.unless[" == ".join(selectors.values())] = None
        return f"assert HasWritten({selectors[place]}, {said});"
