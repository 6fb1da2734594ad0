"""`example.SPEC` with scalar instructions, commands and their decoders. `example.edited` edits it too."""

from tests.tileproof.pto.example import SPEC, WHOLE


def _with(spec, *names):
    for file in (f"asl/{name}.asl" for name in names):
        spec = spec.with_source(file, WHOLE.sources[file])
    return spec


# As a checkout is before it is built: it has the records, but no decoders.
UNBUILT = _with(SPEC, "scalar", "block")
BUILT = _with(UNBUILT, "decoders")
