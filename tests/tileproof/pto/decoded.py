"""The example spec with scalar instructions, commands and their decoders. `example.edited` edits it too."""

from pathlib import Path

from tests.tileproof.pto.example import SPEC, edited

_FOLDER = Path(__file__).parents[2] / "data" / "instructions"


def _with(spec, *names):
    for name in names:
        spec = spec.with_source(f"asl/{name}.asl", (_FOLDER / f"{name}.asl").read_text())
    return spec


# As a checkout is before it is built: it has the records, but no decoders.
UNBUILT = edited(
    ("Fault_DataPage };", "Fault_DataPage, Fault_IllegalInstruction, Fault_TileLegality };"),
    ('{"name":"TROWOR",', '{"name":"TROWOR","family":"TEPL","function":1,'),
    ('{"name":"TROWXOR",', '{"name":"TROWXOR","family":"TEPL","function":2,'),
    spec=_with(SPEC, "scalar", "block"),
)
BUILT = _with(UNBUILT, "decoders")
