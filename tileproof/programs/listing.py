"""A program as text: each word, the instruction that the records say it is, and what it changes."""

import re
from collections.abc import Iterator

from concrete.pto import profile
from symbolic.asl.machine import Globals
from symbolic.pto.spec.operations import Operations, PtoOperation
from symbolic.pto.spec.records import Form, instructions
from tileproof.programs.running import Program, Stepper, Word, to_json

_MOST_CHANGES = 4  # on one line
_TILE = re.compile(rf"{profile.TILES}\[\d+\]")
_TILE_SHOWN = "{data_type} {valid_rows}x{valid_columns}"


def form_of(operations: Operations, word: Word, op: str | None = None) -> PtoOperation | None:
    """Of the encodings that match, one that allows the fields, and then the one that fixes most bits."""
    recorded = instructions(operations.original)
    matching = [
        each
        for each in operations
        if isinstance(each.record, Form)
        and each.record.length_bits == word.length
        and word.word & each.pattern[0] == each.pattern[1]
        and (each.name == op if op else not recorded[each.name].alias_of)
    ]
    return max(matching, key=lambda each: (is_allowed(each, word), each.pattern[0].bit_count()), default=None)


def is_allowed(form: PtoOperation, word: Word) -> bool:
    fields, constraints = form.decode(word.word), getattr(form.record, "constraints", ())
    return all(each.allows(fields[each.field]) for each in constraints if each.field in fields)


def disassembled(operations: Operations, word: Word) -> str:
    form = form_of(operations, word)
    if form is None:
        return "(no instruction)"
    fields = (f"{name}={n if n < 256 else hex(n)}" for name, n in form.decode(word.word).items())
    return " ".join([form.name, *fields, *["(reserved value)"] * (not is_allowed(form, word))])


def listing(stepper: Stepper, program: Program) -> list[str]:
    """It ends at a word that trips one of the spec's own checks."""
    lines, before = list[str](), stepper.start
    for word, spelt in zip(program, to_json(program), strict=True):
        head = f"{spelt['word']:<14}  {disassembled(stepper.runner.operations, word)}"
        if (after := stepper.step(before, word)) is None:
            return [*lines, f"{head}  ->  trips a check of the spec"]
        changes = list(dict.fromkeys(_changes(stepper, before, after)))
        shown = changes[:_MOST_CHANGES] + [f"{len(changes) - _MOST_CHANGES} more"] * (
            len(changes) > _MOST_CHANGES
        )
        lines.append(f"{head}  ->  {', '.join(shown)}" if shown else head)
        before = after
    return lines


def _changes(stepper: Stepper, before: Globals, after: Globals) -> Iterator[str]:
    """A long line is cut, so the fault and the tiles come first, and what is only cleared comes late."""
    variables, fault = stepper.runner.globals, stepper.fault(after)
    changes = variables.changes(before, after)
    yield from [fault] if fault else []
    for tile in (found[0] for path in changes if (found := _TILE.match(path))):
        names = [name for name in re.findall(r"{(\w+)}", _TILE_SHOWN) if variables.has(f"{tile}.{name}")]
        parts = {name: variables.read(after, f"{tile}.{name}") for name in names}
        yield f"{tile} = {_TILE_SHOWN.format_map(parts)}" if len(parts) == 3 else f"{tile} changes"
    hidden: tuple[str, ...] = (profile.CLOCK, profile.LAST_FAULT, f"{profile.TILES}[", profile.TRAP_CONTEXTS)
    hidden += tuple(each for each in profile.TRAP_GLOBALS if fault and each != profile.PC)
    for path in sorted(changes, key=lambda path: (path == profile.PC, changes[path] in (False, "0x0"))):
        if not path.startswith(hidden):
            yield f"{path} = {changes[path]}"
