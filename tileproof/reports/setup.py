"""A case as ASL statements that build its state and run its op, through the spec's own functions."""

from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise

from concrete.pto.case import Case, TileCase
from concrete.pto.shapes import CUBE_LAYOUTS
from concrete.pto.vocabulary import OPS, DataType, Operand, Pad
from symbolic.asl.index import Declaration
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import significant
from symbolic.pto import profile
from symbolic.pto.profile import BUILDERS
from symbolic.pto.spec.binding import entry_points
from tileproof.cases.points import Inexpressible
from tileproof.proving.pto_suite import models


def word(value: int, width: int = 64) -> str:
    return f"Zeros{{{width}}} + {value:#x}"


def _parameters(declaration: Declaration) -> list[str]:
    tokens = significant(declaration.text)
    return [name for name, after in pairwise(tokens[: tokens.index("begin")]) if after == ":"]


class Setup:
    def __init__(self, case: Case, spec: Spec | None) -> None:
        self.case, self.spec = case, spec

    def call(self, function: str, **arguments: object) -> str:
        """With a spec, the arguments that it asks for by name. Give them in the reference spec's order."""
        names = list(arguments)
        if self.spec:
            overloads = [_parameters(d) for d in self.spec.declarations.get(function, ()) if d.kind == "func"]
            fitting = [overload for overload in overloads if set(overload) <= set(arguments)]
            if not fitting:
                raise Inexpressible(f"the spec has no {function}({', '.join(arguments)})")
            names = max(fitting, key=len)
            if function in (*entry_points(self.case.op), *BUILDERS):  # by position, as a proof passes them
                bound = list(models(self.spec).symbolic.names.parameters(function))
                names = bound if set(bound) == set(names) else names
        return f"{function}({', '.join(str(arguments[name]) for name in names)})"

    def variable(self, name: str) -> str:
        if self.spec and name not in self.spec.declarations:
            raise Inexpressible(f"the spec has no {name}")
        return name

    def state(self) -> Iterator[str]:
        yield self.call(profile.RESET) + ";"
        for number, tile in self.case.tiles.items():
            yield from self._earlier_allocation(number, tile.stale)
        for number, tile in self.case.tiles.items():
            yield from self._allocation(number, tile)
            yield from self._contents(number, tile)
        yield from self._memory()
        yield from self._controls()
        yield from self.arguments()

    def arguments(self) -> Iterator[str]:
        """Declares those that no expression can give."""
        for name, value in self.case.args.items():
            if isinstance(value, tuple):
                yield f"var {name}: {self.variable(profile.PE_WORDS)};"
                yield from (f"{name}[[{pe}]] = {word(one)};" for pe, one in enumerate(value))

    def legality(self) -> str:
        function, operands = entry_points(self.case.op)[1], self._operands()
        if self.case.op != "TPREFETCH":
            return self.call(function, **operands)
        bases, strides = operands.pop("base_addresses"), operands.pop("row_stride_elements")
        return " && ".join(
            self.call(
                function,
                base_address=f"{bases}[[{pe}]]",
                row_stride_elements=f"{strides}[[{pe}]]",
                **operands,
            )
            for pe in range(4)
        )

    def execution(self) -> str:
        return self.call(entry_points(self.case.op)[0], **self._operands()) + ";"

    def _operands(self) -> dict[str, str]:
        operands = {}
        for name, kind in OPS[self.case.op].items():
            value = self.case.args[name]
            if isinstance(value, tuple):
                operands[name] = name
            elif kind == Operand.PAD:
                operands[name] = f"{profile.PAD_}{Pad(value).name}"
            elif kind == Operand.DATA_TYPE:
                operands[name] = f"{profile.DATA_TYPE_}{DataType(value).name}"
            else:
                operands[name] = word(value) if kind == Operand.WORD else str(value)
        return operands

    def _earlier_allocation(self, number: int, stale: Mapping[int, int]) -> Iterator[str]:
        if not stale:
            return
        # A RowMajor tile of U16 can span the whole payload, and keeps each word whole at its own index.
        rows = 1 << (max(stale) // 64).bit_length()
        elements: dict[tuple[int, int], int | None] = {divmod(at, 64): value for at, value in stale.items()}
        earlier = TileCase(rows * 128, (rows, 64), DataType.U16, columns=64, elements=elements)
        yield from self._allocation(number, earlier)
        yield from self._contents(number, earlier)
        yield self.call(profile.RELEASE, index=number) + ";"

    def _allocation(self, number: int, tile: TileCase) -> Iterator[str]:
        register = {"index": number, "capacity_bytes": tile.capacity}
        valid = {"valid_rows": tile.valid[0], "valid_columns": tile.valid[1]}
        # The spec derives a numeric tile's rows; the argument need only cover the valid ones.
        physical = {"rows": tile.rows or max(tile.valid[0], 1), "columns": tile.columns}
        cube = tile.layout in CUBE_LAYOUTS
        kind = {
            "data_type": f"{profile.DATA_TYPE_}{tile.dtype.name}",
            "layout": f"{profile.LAYOUT_}{tile.layout.name}",
            "location": f"{profile.LOCATION_}Matrix" if cube else f"{profile.LOCATION_}Any",
        }
        if tile.predicate:
            yield self.call(profile.PREDICATE_ALLOCATOR, **register, **physical, **valid) + ";"
        elif cube:
            allocation = self.call(profile.CUBE_ALLOCATOR, **register, **valid, **kind)
            yield f"let configured_{number} = {allocation};"
            yield f"assert configured_{number};"
        else:
            yield self.call(profile.ALLOCATOR, **register, **physical, **valid, **kind) + ";"

    def _contents(self, number: int, tile: TileCase) -> Iterator[str]:
        def write(row: object, column: object, value: int) -> str:
            function = profile.WRITERS[tile.predicate]
            text = str(bool(value)).upper() if tile.predicate else word(value)
            return self.call(function, index=number, row=row, column=column, value=text) + ";"

        if tile.values is not None or tile.fill is None or 0 in tile.valid:
            yield from (write(*element) for element in tile.writes())
            return
        body = write("row", "column", tile.fill)
        if holes := [at for at, value in tile.elements.items() if value is None]:
            others = " && ".join(f"(row != {row} || column != {column})" for row, column in holes)
            body = f"if {others} then {body} end;"
        yield f"for row = 0 to {tile.valid[0] - 1} do"
        yield f"    for column = 0 to {tile.valid[1] - 1} do {body} end;"
        yield "end;"
        yield from (write(*at, value) for at, value in tile.elements.items() if value is not None)

    def _memory(self) -> Iterator[str]:
        stored = enumerate(sorted(item for item in self.case.memory.items() if item[1]))
        for (_, byte), run in groupby(stored, key=lambda n: (n[1][0] - n[0], n[1][1])):
            first, *rest = (address for _, (address, _) in run)
            at = "Zeros{64} + address" if rest else word(first)
            store = self.call(profile.WRITE_BYTE, address=at, value=word(byte, 8)) + ";"
            yield f"for address = {first:#x} to {rest[-1]:#x} do {store} end;" if rest else store

    def _controls(self) -> Iterator[str]:
        case = self.case
        if case.pad != Pad.Null:
            yield f"{self.variable(profile.HAS_ATTRIBUTES)} = TRUE;"
            yield f"{self.variable(profile.ATTRIBUTES)}.pad_value[1:0] = '{int(case.pad):02b}';"
        for order in ("acquire", "release"):
            if getattr(case, order):
                yield f"{self.variable(profile.ORDERING)}.{order} = TRUE;"
        if case.reservation is not None:
            yield f"{self.variable(profile.RESERVED)} = TRUE;"
            yield f"{self.variable(profile.RESERVATION)} = {word(case.reservation)};"
        if case.ring:
            yield self.call(profile.SET_RING, ring=case.ring) + ";"
        if case.capture or case.agent:
            function = profile.START_CAPTURE if case.capture else profile.SELECT_AGENT
            yield self.call(function, agent=case.agent) + ";"
