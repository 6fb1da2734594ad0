"""Every operation of a PTO spec, read from its records and its handlers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby

from symbolic.asl.errors import AslError
from symbolic.asl.operation import COMPLETED, FAULTED, REFUSED, Header, Operation, Parameter, header, members
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import code_only
from symbolic.pto import profile
from symbolic.pto.spec.records import Area, Field, Form, Instruction, Piece, TileRecord, instructions

FILE = "<operations>"
# What a case may give as its `form`, besides the id of an encoding.
HANDLER, DISPATCHED, WORD = "handler", "dispatched", "word"
NEEDS_DECODERS = "it needs the generated decoders: add --build, or give an assembled spec"

LEGAL = profile.LEGAL
DISPATCHERS = {
    Area.TILE: profile.TILE_DISPATCHER,
    Area.SCALAR: profile.SCALAR_DISPATCHER,
    Area.BLOCK: profile.COMMAND_DISPATCHER,
}


@dataclass(frozen=True, kw_only=True)
class PtoOperation(Operation):
    """A tile op, or one encoding of a scalar instruction or a command. `name` is the mnemonic.

    A record's parameters are its operand fields, in alphabetical order, and a `variable` is the field's name.
    """

    area: Area
    form: str
    """Tells apart the operations that share a mnemonic."""
    file: str
    line: int
    record: TileRecord | Form | None = None
    """None for a handler that has no record."""
    pattern: tuple[int, int] = (0, 0)
    """An encoding's mask and match."""
    fields: tuple[Field, ...] = ()
    """An encoding's fields, one for each parameter. Bits that the record leaves open make one more."""
    runnable: bool = True
    """False if it needs the generated decoders and the spec lacks them."""

    def encode(self, values: Mapping[str, int]) -> int:
        """The instruction word with these fields. Where a field overlaps the fixed bits, those win."""
        word = sum(
            (values[field.name] >> piece.value_lsb) % (1 << piece.width) << piece.instruction_lsb
            for field in self.fields
            for piece in field.pieces
        )
        return word & ~self.pattern[0] | self.pattern[1]

    def decode(self, word: int) -> dict[str, int]:
        return {
            field.name: sum(
                (word >> piece.instruction_lsb) % (1 << piece.width) << piece.value_lsb
                for piece in field.pieces
            )
            for field in self.fields
        }


class Operations:
    def __init__(self, spec: Spec) -> None:
        self.original = spec
        self.by_name: dict[str, list[PtoOperation]] = {}
        """One operation for a tile op, and one for each encoding of any other instruction."""
        self.helpers: dict[str, list[PtoOperation]] = {}
        """Handlers that have a guard but are no instruction. They run by name, and are not listed."""
        self._indirect: dict[str, PtoOperation] = {}
        recorded = instructions(spec)
        for each in recorded.values():
            if isinstance(record := each.records[0], TileRecord):
                self.by_name[each.mnemonic] = [self._tile_op(each, record)]
            else:
                self.by_name[each.mnemonic] = list(self._encodings(each))
        served = {
            r.semantic_handler for i in recorded.values() for r in i.records if isinstance(r, TileRecord)
        }
        for name in spec.declarations:
            handler = name.removeprefix(LEGAL)
            if (
                handler != name
                and handler not in served
                and handler not in recorded
                and self._headers(handler)
            ):
                # Where records name the tile ops, only a name spelt as a mnemonic adds one to them.
                is_instruction = handler.isupper() or not served
                (self.by_name if is_instruction else self.helpers)[handler] = [self._bare_handler(handler)]
        self.callable = self.by_name | self.helpers
        """All that a case may name."""

    def __iter__(self) -> Iterator[PtoOperation]:
        return (operation for forms in self.by_name.values() for operation in forms)

    def indirect(self, name: str) -> PtoOperation | None:
        """The instruction as a program reaches it, if the spec has the generated decoders.

        A tile op goes through `ExecuteTileInstruction`, with the same parameters. Any other instruction
        takes a whole word and its length, so that it means the same bits on every revision.
        """
        return self._indirect.get(name)

    @property
    def lacks_decoders(self) -> bool:
        """Whether the spec is one that upstream's generator has yet to complete."""
        return not all(each.runnable for each in self)

    @cached_property
    def spec(self) -> Spec:
        """The spec with one more file, which has the ASL of every operation that it can run."""
        operations = chain(*self.callable.values(), self._indirect.values())
        texts = {each.key: each.source for each in operations if each.runnable}
        return self.original.with_source(FILE, "".join(texts.values()))

    def _headers(self, function: str) -> list[Header]:
        return [header(each) for each in self.original.declarations.get(function, ()) if each.kind == "func"]

    def _declares(self, name: str) -> bool:
        return name in self.original.declarations or name in self.original.labels

    def _outcome(self, *refusals: str) -> str:
        if not self._declares(profile.LAST_FAULT):
            return str(COMPLETED)
        refused = " || ".join(
            f"{profile.LAST_FAULT} == {label}" for label in refusals if self._declares(label)
        )
        otherwise = f"(if {refused} then {REFUSED} else {FAULTED})" if refused else FAULTED
        return f"(if {profile.LAST_FAULT} == {profile.NO_FAULT} then {COMPLETED} else {otherwise})"

    def _direct(
        self, name: str, parameters: list[Parameter], guard: str, call: str, result: str | None
    ) -> PtoOperation:
        """Only the guard and the handler: no trap on a refusal, and no tick of the clock."""
        return PtoOperation(
            name=name,
            key=_identifier(name),
            parameters=tuple(parameters),
            guard=guard,
            body=(f"return {call};" if result else f"{call};",),
            result=result,
            prologue=(f"{profile.LAST_FAULT} = {profile.NO_FAULT};",)
            if self._declares(profile.LAST_FAULT)
            else (),
            outcome=self._outcome(),
            area=Area.TILE,
            form=HANDLER,
            file="",
            line=0,
        )

    def _bare_handler(self, name: str) -> PtoOperation:
        """Its guard takes some or all of its parameters, by name."""
        handler = max(self._headers(name), key=lambda each: len(each.arguments))
        guards = [each.arguments for each in self._headers(LEGAL + name)]
        fitting = [each for each in guards if each.keys() <= handler.arguments.keys()]
        checked = max(fitting, key=len, default=handler.arguments)
        operation = self._direct(
            name,
            [Parameter(each, of, each) for each, of in handler.arguments.items()],
            f"{LEGAL}{name}({', '.join(checked)})",
            f"{name}({', '.join(handler.arguments)})",
            handler.result,
        )
        declaration = self.original.declarations[name][0]
        return replace(operation, file=declaration.file, line=declaration.line)

    @cached_property
    def _operand_types(self) -> dict[str, str]:
        for declaration in self.original.declarations.get(profile.OPERANDS, ()):
            text = " ".join(code_only(declaration.text).split())
            # The dispatcher resolves this one to the type that the handler takes.
            return {k: v for k, v in members(text[text.find("{") :])[0].items() if k != "numeric_control"}
        return {}

    @cached_property
    def _dispatcher_arms(self) -> dict[str, str]:
        """For each tile op, what the generated dispatcher does before it asks the legality predicate."""
        declared = self.original.declarations
        texts = (
            d.text for name in declared if name.startswith(DISPATCHERS[Area.TILE]) for d in declared[name]
        )
        return dict(
            re.findall(rf"(?s)when\s+{profile.OPERATION_}(\w+)\s*=>(.*?){LEGAL}", code_only("".join(texts)))
        )

    def _must_be_defined(self, record: TileRecord) -> list[str]:
        if record.name in self._dispatcher_arms:
            return re.findall(
                rf"!\s*{profile.SOURCE_DEFINED}\(operands\.(\w+)\)", self._dispatcher_arms[record.name]
            )
        if (
            not self._declares(profile.SOURCE_DEFINED)
            or record.family == "CUBE"
            or record.semantic_handler in profile.CHECK_THEIR_SOURCES
        ):
            return []
        return [
            each.field for each in record.operands if each.field.startswith("source") or each.role == "bias"
        ]

    def _tile_op(self, instruction: Instruction, record: TileRecord) -> PtoOperation:
        name, count = record.semantic_handler, len(record.arguments)
        # Upstream's generator goes by the handler's name, whatever the record says.
        legal = LEGAL + name if self._declares(LEGAL + name) else record.legality_handler or LEGAL + name
        for function in (legal, name):
            handler = next((each for each in self._headers(function) if len(each.arguments) == count), None)
            if handler is None:
                message = f"{instruction.mnemonic}: the spec has no function {function} of {count} arguments"
                raise AslError(message, instruction.file, instruction.line)
        assert handler
        parameters: dict[str, Parameter] = {}
        for argument, (formal, of) in zip(record.arguments, handler.arguments.items(), strict=True):
            if field := argument.operand:
                parameters.setdefault(field, Parameter(formal, self._operand_types.get(field, of), field))
        defined = self._must_be_defined(record)
        for field in defined:
            parameters.setdefault(field, Parameter(field, self._operand_types.get(field, "integer"), field))
        actuals = ", ".join(each.operand or each.constant or f"{each.runtime}()" for each in record.arguments)
        guard = " && ".join(
            [*(f"{profile.SOURCE_DEFINED}({field})" for field in defined), f"{legal}({actuals})"]
        )
        ordered = [parameters[field] for field in sorted(parameters)]
        operation = self._direct(instruction.mnemonic, ordered, guard, f"{name}({actuals})", handler.result)
        operation = replace(operation, record=record, file=instruction.file, line=instruction.line)
        if record.family and self._declares(DISPATCHERS[Area.TILE]):
            self._indirect[operation.name] = self._dispatched(operation, record)
        return operation

    def _dispatched(self, direct: PtoOperation, record: TileRecord) -> PtoOperation:
        body = [f"var operands = {profile.DEFAULT_OPERANDS}();"]
        for field in (each.variable for each in direct.parameters):
            if field == "numeric_control":
                body.append(f"operands.{field}.use_operation_default = FALSE;")
                body += [
                    f"operands.{field}.{part} = {field}.{part};" for part in ("rounding_mode", "saturating")
                ]
            else:
                body.append(f"operands.{field} = {field};")
        dispatcher = DISPATCHERS[Area.TILE]
        body.append(f"return {dispatcher}({profile.FAMILY_}{record.family}, '{record.code:012b}', operands);")
        return replace(
            direct,
            key=f"{direct.key}_{DISPATCHED}",
            form=DISPATCHED,
            guard="TRUE",
            body=tuple(body),
            result=self._headers(dispatcher)[0].result,
            outcome=self._outcome(profile.ILLEGAL_OPERANDS, profile.ILLEGAL_INSTRUCTION),
        )

    @cached_property
    def _by_word(self) -> dict[Area, PtoOperation]:
        found = {}
        for area in (Area.SCALAR, Area.BLOCK):
            function = DISPATCHERS[area]
            signature = next(iter(self._headers(function)), Header((), {}, None))
            declared = self.original.declarations.get(function, ())
            decoders = [word for d in declared for word in d.words if re.fullmatch(profile.DECODER, word)]
            found[area] = PtoOperation(
                name=function,
                key=function,
                parameters=tuple(Parameter(name, of, name) for name, of in signature.arguments.items()),
                body=(f"return {function}({', '.join(signature.arguments)});",),
                result=signature.result,
                outcome=self._outcome(profile.ILLEGAL_INSTRUCTION),
                area=area,
                form=WORD,
                file="",
                line=0,
                runnable=len(signature.arguments) == 2 and all(map(self._declares, decoders)),
            )
        return found

    def _encodings(self, instruction: Instruction) -> Iterator[PtoOperation]:
        name = instruction.mnemonic
        by_word = replace(
            self._by_word[instruction.area], name=name, file=instruction.file, line=instruction.line
        )
        if by_word.runnable:
            self._indirect[name] = by_word
        forms = [form for form in instruction.records if isinstance(form, Form)]
        encodings = [(form, n, pattern) for form in forms for n, pattern in enumerate(form.patterns)]
        for number, (form, variant, pattern) in enumerate(encodings):
            fields = _with_open_bits(form, pattern[0])
            word = _assembled(form.length_bits, pattern, fields)
            yield replace(
                by_word,
                key=f"{_identifier(name)}_{number}",
                form=f"{form.form_id}/{variant}" if variant else form.form_id,
                parameters=tuple(
                    Parameter(f.name, f"bits({f.width})", f"field_{f.identifier}") for f in fields
                ),
                body=(
                    f"var instruction: {by_word.parameters[0].type if by_word.runnable else 'bits(64)'};",
                    f"instruction[{form.length_bits - 1}:0] = {word};",
                    f"return {DISPATCHERS[instruction.area]}(instruction, {form.length_bits});",
                ),
                record=form,
                pattern=pattern,
                fields=fields,
            )


def _identifier(mnemonic: str) -> str:
    return mnemonic.replace(".", "_dot_").replace(" ", "_and_")


def _with_open_bits(form: Form, mask: int) -> tuple[Field, ...]:
    for piece in (piece for field in form.fields for piece in field.pieces):
        mask |= (1 << piece.width) - 1 << piece.instruction_lsb
    places = [at for at in range(form.length_bits) if not mask >> at & 1]
    pieces = tuple(Piece(at, n, 1) for n, at in enumerate(places))
    return (*form.fields, Field("unassigned", len(places), pieces)) if places else form.fields


def _assembled(length: int, pattern: tuple[int, int], fields: tuple[Field, ...]) -> str:
    """The instruction as a concatenation of literals and slices of its fields."""
    origins = {
        at: (f"field_{field.identifier}", piece.instruction_lsb - piece.value_lsb)
        for field in fields
        for piece in field.pieces
        for at in range(piece.instruction_lsb, piece.instruction_lsb + piece.width)
        if not pattern[0] >> at & 1
    }
    parts = []
    for origin, run in groupby(reversed(range(length)), origins.get):
        places = list(run)
        if origin:
            parts.append(f"{origin[0]}[{places[0] - origin[1]}:{places[-1] - origin[1]}]")
        else:
            parts.append(f"'{''.join(str(pattern[1] >> at & 1) for at in places)}'")
    return " :: ".join(parts)
