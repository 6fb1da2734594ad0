"""The example spec, and edits to it.

Most tests take `SPEC`, the part with one kind of tile and no encodings, on which proofs are quicker.
"""

import re
from pathlib import Path

from symbolic.asl.spec import Spec
from tests.session import SOLVER as SOLVER

EXAMPLES = Path(__file__).parents[3] / "examples"
WHOLE = Spec.load(EXAMPLES / "spec")
_PART = ("arithmetic", "blocks", "events", "lines", "machine", "memory", "moves", "pointwise", "transfers")
_SOURCES = {f"asl/{name}.asl": WHOLE.sources[f"asl/{name}.asl"] for name in _PART}
_SOURCES["asl/tiles.asl"] = (EXAMPLES.parent / "tests" / "data" / "plain-tiles.asl").read_text()
SPEC = Spec.from_sources(
    {name: re.sub(r".*packed_defined_elements.*\n", "", _SOURCES[name]) for name in sorted(_SOURCES)}
)


def edited(*edits, spec=SPEC):
    """Each edit is a text that occurs once in the spec, and its replacement."""
    for old, new in edits:
        [file] = [name for name, text in spec.sources.items() for _ in range(text.count(old))]
        spec = spec.with_source(file, spec.sources[file].replace(old, new))
    return spec


def line_of(spec, text):
    [(file, source)] = [(name, source) for name, source in spec.sources.items() if text in source]
    return file, source[: source.index(text)].count("\n") + 1


def save(spec, folder):
    for name, text in spec.sources.items():
        file = Path(folder, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return folder


def after_extract(statements):
    """An edit that adds statements to the end of TEXTRACT."""
    end = "end;\n\n// TINSERT makes"
    return end, f"    {statements}\n{end}"


def declaring(declarations):
    return "type Word of bits(64);", f"type Word of bits(64);\n{declarations}"


SWAPPED_OFFSET = "(whole, (row + row_offset)", "(whole, (row + column_offset)"
CHECKED_INDICES = "&& TileDescriptorLegal(indices)", "&& Readable(indices)"
