import json
import subprocess
from pathlib import Path

from tests.tileproof.pto.decoded import BUILT, UNBUILT
from tests.tileproof.pto.example import save

RETIRING = "func TINSERT(", "func Insert("
IN_A_HELPER = "row_offset + window.valid_rows <= whole", "window.valid_rows + row_offset <= whole"
ONE = "func Spare() => integer begin return 1; end;"
TWO = "return 1; end;", "return 2; end;"
LOGICAL_SHIFT = "return ASR(left,", "return LSR(left,"
FOLDS_WITH_AND = "else sum XOR next", "else sum AND next"
OTHER_FOLD = '{"constant":"Fold_OR"}', '{"constant":"Fold_XOR"}'


def verdicts(record):
    return {op["op"]: op["verdict"] for op in record["ops"] if op["verdict"] != "equivalent"}


def row(record, name):
    return next(op for op in record["ops"] if op["op"] == name)


def timeless(data):
    if isinstance(data, dict):
        return {key: timeless(value) for key, value in data.items() if key not in ("seconds", "cached")}
    return list(map(timeless, data)) if isinstance(data, list) else data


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


GENERATOR = """#!/bin/sh
echo run >> "$BUILDS"
sed "s/OPCODE/$(cat scripts/opcode)/" scripts/template
"""


def checkout(folder):
    """A spec whose decoders are generated, as upstream's are. The opcode is that of LOAD."""
    save(UNBUILT, folder)
    fold = {"name": "TROWOR", "semantic_handler": "FoldRows", "arguments": [{"constant": "Fold_OR"}]}
    files = {
        "asl/unit.asl": '// PTO-UNIT: {"surface": "scalar", "catalog_projection": {"limit": 3}}\n',
        "Makefile": "OUT := build/pto-spec.asl\n\nbuild: $(OUT)\n\n$(OUT):\n\tmkdir -p build\n"
        "\tscripts/emit > build/decoders.asl\n\tcat build/decoders.asl asl/*.asl > $@\n\n"
        "lint:\n\tscripts/lint\n",
        "scripts/emit": GENERATOR,
        "scripts/template": BUILT.sources["asl/decoders.asl"].replace("'0100'", "'OPCODE'"),
        "scripts/opcode": "0100",
        "scripts/lint": "#!/bin/sh\n",
        "specification.toml": "xlen = 64\n",
        "spec/catalog/tile-operations.json": json.dumps({"operations": [fold | {"state_effects": ["a"]}]}),
        "docs/guide.md": "prose",
    }
    for name, text in files.items():
        write(Path(folder, name), text)
    replace_in(
        f"{folder}/asl/arithmetic.asl", '"mnemonic":"TROWOR",', '"mnemonic":"TROWOR","summary":"prose",'
    )
    return folder
