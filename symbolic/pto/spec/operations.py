"""Every operation of a PTO spec, read from its records and its handlers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby
from typing import NamedTuple

from concrete.pto import profile
from concrete.pto.vocabulary import OPS, Operand
from symbolic.asl.errors import AslError
from symbolic.asl.operation import COMPLETED, FAULTED, REFUSED, Header, Operation, Parameter, header, members
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import code_only
from symbolic.pto.spec.functions import argument_order, entry_points
from symbolic.pto.spec.records import Area, Field, Form, Instruction, Piece, TileRecord, instructions

FILE = "<operations>"
# What a case may give as its `form`, besides the id of an encoding.
HANDLER, DISPATCHED, WORD, MODEL = "handler", "dispatched", "word", "model"
NEEDS_DECODERS = "it needs the generated decoders: add --build, or give an assembled spec"

LEGAL = profile.LEGAL
# The ASL type of each kind of operand that a model takes.
OPERAND_TYPES = {
    Operand.TILE: "integer {0..63}",
    Operand.WORD: "bits(64)",
    Operand.OFFSET: "integer {0..65535}",
    Operand.EXTENT: "integer {1..65535}",
    Operand.PAD: profile.PADS,
    Operand.DATA_TYPE: profile.DATA_TYPES,
    Operand.WORD_PER_PE: profile.PE_WORDS,
}
_OF_ONE_PE = {"base_address": "base_addresses[[0]]", "row_stride_elements": "row_stride_elements[[0]]"}
DISPATCHERS = {
    Area.TILE: profile.TILE_DISPATCHER,
    Area.SCALAR: profile.SCALAR_DISPATCHER,
    Area.BLOCK: profile.COMMAND_DISPATCHER,
}


class Invocation(NamedTuple):
    """A call of one of the spec's functions. Each argument is ASL text, mostly a parameter or a constant."""

    function: str
    arguments: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.function}({', '.join(self.arguments)})"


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
    calls: tuple[Invocation, ...] = ()
    """Of a bare operation and of a model's: its handler, and then each check of its guard."""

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
        self.bare: dict[str, PtoOperation] = {}
        """Of a tile op: its guard and its handler alone, with a parameter for all but the constants."""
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
        self.modelled = {name: found for name in OPS if (found := self._modelled(name))}
        """The predicate and the handler of an op that has models, with the models' parameters."""

    def __iter__(self) -> Iterator[PtoOperation]:
        return (operation for forms in self.by_name.values() for operation in forms)

    def indirect(self, name: str) -> PtoOperation | None:
        """The instruction as a program reaches it, if the spec has the generated decoders.

        A tile op goes through `ExecuteTileInstruction`, with the same parameters. Any other instruction
        takes a whole word and its length, so that it means the same bits on every revision.
        """
        return self._indirect.get(name)

    def tile_operands(self, operation: PtoOperation) -> list[str]:
        """The parameters that are tile numbers: those with the type by which the allocator takes one."""
        numbers = {each.arguments.get("index") for each in self._headers(profile.ALLOCATOR)}
        return [each.variable for each in operation.parameters if each.type in numbers]

    @property
    def lacks_decoders(self) -> bool:
        """Whether the spec is one that upstream's generator has yet to complete."""
        return not all(each.runnable for each in self)

    @property
    def cannot_step(self) -> str | None:
        """Why the spec cannot run instruction words from its reset, if it cannot."""
        missing = [each for each in (profile.STEP, profile.RESET) if each not in self.original.declarations]
        return (
            f"the spec has no function {missing[0]}"
            if missing
            else NEEDS_DECODERS * self.lacks_decoders or None
        )

    @cached_property
    def spec(self) -> Spec:
        """The spec with one more file, which has the ASL of every operation that it can run."""
        operations = chain(*self.callable.values(), self._indirect.values(), self.modelled.values())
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
        if list(checked.items()) == list(handler.arguments.items()):
            self._add_bare(name, name, LEGAL + name, handler, [None] * len(checked))
        return replace(operation, file=declaration.file, line=declaration.line)

    def _add_bare(
        self,
        name: str,
        handler: str,
        guard: str,
        of: Header,
        constants: list[str | None],
        sources: Sequence[int] = (),
    ) -> None:
        """`sources` are the places of the arguments that the dispatcher first checks to be defined."""
        passed = dict(zip(of.arguments, constants, strict=True))
        actuals = tuple(constant or formal for formal, constant in passed.items())
        typed = {each: of.arguments[each] for each in passed if not passed[each]}
        defined = (Invocation(profile.SOURCE_DEFINED, (actuals[place],)) for place in sources)
        calls = [Invocation(handler, actuals), *defined, Invocation(guard, actuals)]
        self.bare[name] = self._calling(name, "bare", typed, calls, of.result)

    def _calling(
        self, name: str, form: str, typed: Mapping[str, str], calls: Sequence[Invocation], result: str | None
    ) -> PtoOperation:
        """It leaves a pending fault as it is."""
        parameters = [Parameter(each, of, each) for each, of in typed.items()]
        direct, handler = (
            self._direct(name, parameters, " && ".join(map(str, calls[1:])), str(calls[0]), result),
            self.original.declarations[calls[0].function][0],
        )
        return replace(
            direct,
            key=f"{direct.key}_{form}",
            form=form,
            prologue=(),
            calls=tuple(calls),
            file=handler.file,
            line=handler.line,
        )

    def _modelled(self, name: str) -> PtoOperation | None:
        """None unless the spec has both functions, and the models know all of their parameters."""
        order = argument_order(self.original, name)
        kinds = {each: OPS[name].get(each, Operand.WORD) for each in order}
        calls, typed = list[Invocation](), {each: OPERAND_TYPES[kind] for each, kind in OPS[name].items()}
        for function in entry_points(name):
            fitting = [each for each in self._headers(function) if each.arguments.keys() <= kinds.keys()]
            if not fitting:
                return None
            formals = max(fitting, key=lambda each: len(each.arguments)).arguments
            passed = _by_position(list(formals), kinds, order)
            if not calls:  # these keep the spec's names for their types. An integer has the models' range
                named = (Operand.TILE, Operand.WORD_PER_PE)
                typed |= {
                    each: of
                    for each, of in zip(passed, formals.values(), strict=True)
                    if kinds[each] in named
                }
            elif "base_addresses" in kinds:  # the predicate tests the operands of one PE
                passed = [_OF_ONE_PE.get(each, each) for each in passed]
            calls.append(Invocation(function, tuple(passed)))
        return self._calling(name, MODEL, typed, calls, None)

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
        operands, constants = [e.operand for e in record.arguments], [e.constant for e in record.arguments]
        sources = [operands.index(field) for field in defined if field in operands]
        self._add_bare(operation.name, name, legal, handler, constants, sources)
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


def _by_position(formals: list[str], kinds: Mapping[str, Operand], order: Sequence[str]) -> list[str]:
    """ASL binds by position, so parameters of one type get their operands in the callers' order."""

    def alike(formal: str) -> list[str]:
        of = OPERAND_TYPES[kinds[formal]].split()[0]
        return [each for each in formals if OPERAND_TYPES[kinds[each]].split()[0] == of]

    return [sorted(alike(each), key=order.index)[alike(each).index(each)] for each in formals]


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
