import json
import subprocess
from pathlib import Path

from tests.spec.example import SPEC, save

RETIRING = "func TINSERT(", "func Insert("
IN_A_HELPER = "row_offset + window.valid_rows <= whole", "window.valid_rows + row_offset <= whole"


def verdicts(record):
    return {op["op"]: op["verdict"] for op in record["ops"] if op["verdict"] != "equivalent"}


def definitions(record):
    return {each["name"]: each["verdict"] for each in record["definitions"]}


def drafted(output):
    table = output[output.index("[[waiver]]") : output.index("\nFrom ")]
    return table.replace('reason = ""', 'reason = "meant"').replace('reference = ""', 'reference = "ADR-7"')


def write(file, text):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(text)


def replace_in(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def git(*args, cwd="repo"):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.run(
        ["git", *identity, *args], cwd=cwd, check=True, capture_output=True, text=True
    ).stdout.strip()


def commit():
    git("add", "-A")
    git("commit", "-qm", "step")
    return git("rev-parse", "HEAD")


def _record(mnemonic, surface, record):
    data = {"mnemonic": mnemonic, "surface": surface, "summary": "prose", "catalog_records": [record]}
    return f"// PTO-INSTRUCTION: {json.dumps(data)}\n"


GENERATOR = """#!/bin/sh
echo run >> "$BUILDS"
echo "func ExecuteTileInstruction() begin if TileOperandsLegal_Fold(Way_Up) then Fold(Way_Up); end;"
echo "  if TileOperandsLegal_TEXTRACT(0, 1, 0, 0) then TEXTRACT(0, 1, 0, 0); end; end;"
echo "func Decode(word: integer) => integer begin return word + $(cat scripts/bias); end;"
"""


def checkout(folder):
    """The example with a tile op and a scalar instruction that need generated decoders, as upstream's do."""
    save(SPEC, folder)
    fold = {"name": "TUP", "semantic_handler": "Fold", "arguments": [{"constant": "Way_Up"}]}
    form = {"form_id": "inc", "length_bits": 16, "encoding": [{"index": 0, "width_bits": 16, "match": "0x1"}]}
    files = {
        "asl/fold.asl": _record("TUP", "tile", fold)
        + "type Way of enumeration {Way_Up, Way_Down};\n"
        + "func Step(way: Way) => integer begin return 1; end;\n"
        + "func Fold(way: Way) begin assert Step(way) > 0; end;\n"
        + "func TileOperandsLegal_Fold(way: Way) => boolean begin return TRUE; end;\n",
        "asl/scalar.asl": _record("C.INC", "scalar", form)
        + '// PTO-UNIT: {"id": "scalar", "surface": "scalar", "catalog_projection": {"limit": 3}}\n'
        + "func Increment(x: integer) => integer begin return x + 1; end;\n"
        + "func ExecuteScalarInstruction(word: integer) begin assert Increment(Decode(word)) > 0; end;\n",
        "Makefile": "OUT := build/pto-spec.asl\n\nbuild: $(OUT)\n\n$(OUT):\n\tmkdir -p build\n"
        "\tscripts/emit > build/decoders.asl\n\tcat build/decoders.asl asl/*.asl > $@\n\n"
        "lint:\n\tscripts/lint\n",
        "scripts/emit": GENERATOR,
        "scripts/bias": "1",
        "scripts/lint": "#!/bin/sh\n",
        "specification.toml": "xlen = 64\n",
        "spec/catalog/tile-operations.json": json.dumps({"operations": [fold | {"state_effects": ["a"]}]}),
        "docs/guide.md": "prose",
    }
    for name, text in files.items():
        write(Path(folder, name), text)
    return folder
