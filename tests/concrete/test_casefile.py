import copy
import json
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from concrete.errors import InputError
from concrete.pto.ambient import Ambient
from concrete.pto.case import Case, TileCase
from concrete.pto.casefile import MAX_BYTES, parse_case, read_cases, to_json
from concrete.pto.results import mismatch, run
from concrete.pto.vocabulary import OPS
from tests.concrete.build import bypassing

# Every key, as the writer spells it.
FULL = {
    "format": 1,
    "id": "full",
    "op": "MGATHER_MASK",
    "args": {"destination": 0, "base_address": "0x10", "indices": 1, "mask": 2, "pad_value": "Max"},
    "tiles": {
        "0": {
            **{"dtype": "U8", "layout": "RowMajor", "capacity": 128, "columns": 2, "valid": [1, 2]},
            **{"fill": "0x0", "elements": [[0, 1, None], [1, 0, "0x7"]], "stale": {"5": "0xff"}},
        },
        "1": {
            **{"dtype": "S8", "layout": "RowMajor", "capacity": 128, "columns": 2, "valid": [1, 2]},
            "values": [["0xffffffffffffffff", "0x1"]],
        },
        "2": {"predicate": True, "capacity": 128, "rows": 1, "columns": 2, "valid": [1, 2], "fill": "0x1"},
    },
    "memory": {"0xf": "ab77cd", "0x20": "01"},
    **{"pad": "Zero", "ring": 2, "capture": True, "agent": 3, "acquire": True, "release": True},
    **{"reservation": "0x0", "globals": {"_PC": "0x4"}, "choices": [[0, 1]], "bypass_legality": True},
    **{"racy": True, "property": "placement", "inputs": {"row": "0x0", "delta": "-0x1"}},
    "expect": {
        "outcome": "ok",
        "values": {"valid": [1, 2], "fill": "0xab", "elements": [[0, 1, "0xcd"]]},
        "padding": ["0xff"],
        "changed": {},
        "events": [["load", 3, "0xf", 1, "0xab"], ["load", 3, "0x11", 1, "0xcd"]],
    },
}
LINE = json.dumps(FULL)
GONE = object()


def edited(path, value):
    obj = parent = copy.deepcopy(FULL)
    *parents, last = path.split("/") if isinstance(path, str) else path
    for key in parents:
        parent = parent[key]
    if value is GONE:
        del parent[last]
    else:
        parent[last] = value
    return obj


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("cases") / "cases.json"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_cases(path)

    return read


def test_every_field_has_a_key_and_is_written_back():
    assert set(FULL) == {"format", *Ambient._fields} | {field.name for field in fields(Case)} - {"form"}
    assert {key for tile in FULL["tiles"].values() for key in tile} == {f.name for f in fields(TileCase)} - {
        "allocation"
    }
    case = parse_case(FULL, "here")
    assert to_json(case) == FULL
    assert mismatch(case, run(case), run) is None


def test_defaults_are_left_out():
    case = Case("bare", "TUNPACK", {"destination": 0, "source": 1, "control": 0})
    assert list(to_json(case)) == ["format", "id", "op", "args", "tiles"]


@given(st.sampled_from(list(OPS)).flatmap(bypassing))
def test_generated_cases_and_their_results_round_trip(case):
    result = run(case)
    assert parse_case(json.loads(json.dumps(to_json(case))), "here") == case
    assert parse_case(to_json(case) | {"expect": result}, "here").expect == result


@pytest.mark.parametrize(
    "content",
    [
        f"{LINE}\n{LINE}",
        f"\ufeff{LINE}\r\n\r\n  \r\n\ufeff{LINE}\r\n",
        f"{LINE}\r\n{LINE}".encode("utf-16"),
        json.dumps(FULL, indent=2) * 2,
        json.dumps([FULL, FULL], indent="\t"),
        json.dumps({"format": 1, "cases": [FULL, FULL]}),
    ],
    ids=["lines", "bom-crlf", "utf-16", "indented", "list", "generated"],
)
def test_ways_to_save_a_file(read, content):
    assert read(content) == [parse_case(FULL, "here")] * 2


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("op", "mgather_mask"),
        ("format", GONE),
        ("format", None),
        ("note", "anything"),
        ("args/pad_value", "MAX"),
        ("args/base_address", 16),
        ("tiles/0/layout", "rowmajor"),
        ("tiles/0/dtype", GONE),
        ("tiles/0/stale", {"0x5": "0X00FF"}),
        ("tiles/1/values", [[-1, 1]]),
        ("tiles/2/fill", True),
        ("memory", {"15": "AB 77", "0X11": "Cd", "0x20": "01"}),
        ("inputs", {"row": 0, "delta": -1}),
        ("expect/outcome", "OK"),
        ("expect/padding", [255, "0xFF"]),
    ],
)
def test_ways_to_type_a_case(path, value):
    assert parse_case(edited(path, value), "here") == parse_case(FULL, "here")


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("format", 2, "format: expected 1"),
        ("op", "MGATER", 'op: unknown op "MGATER"; did you mean MGATHER?'),
        ("captrue", True, "captrue: unknown key; did you mean capture?"),
        ("args/index", 1, "args.index: unknown key; did you mean indices?"),
        ("args/mask", GONE, "args.mask: this key is required"),
        ("args/mask", 64, "args.mask: expected a number from 0 to 63, got 64"),
        ("args/mask", True, "args.mask: expected an integer"),
        ("args/base_address", "10", "args.base_address: expected an integer, or a hex string"),
        ("args/base_address", 2**64, "args.base_address: expected a value that fits in 64 bits"),
        ("args/base_address", "0x" + "f" * 9000, "args.base_address: expected a value that fits"),
        (
            "tiles/0/layout",
            "ColMajor",
            'tiles.0.layout: unknown layout "ColMajor"; did you mean ColumnMajor?',
        ),
        ("tiles/0/layout", "CUBE_M16", "tiles.0.columns: a CUBE tile's columns follow"),
        ("tiles/0/columns", GONE, "tiles.0.columns: this key is required"),
        ("tiles/0/rows", 64, "tiles.0.rows: a numeric tile's rows follow"),
        ("tiles/0/elements", [[0, 0, 1], [0, 0, 2]], "tiles.0.elements[1]: row 0, column 0 is given twice"),
        ("tiles/0/stale", {"32768": 0}, "tiles.0.stale.32768: the key must be from 0 to 32767"),
        ("tiles/0x1", {}, "tiles.0x1: duplicate key"),
        ("tiles/1/values", [[1]], "tiles.1.values[0]: expected 2 columns"),
        ("tiles/1/values", [[1, 1.5]], "tiles.1.values[0][1]: expected an integer"),
        ("tiles/2/fill", 2, "tiles.2.fill: expected a number from 0 to 1"),
        ("tiles/2/dtype", "U16", "tiles.2.dtype: a predicate tile"),
        ("memory/0xfff", "0000", "memory.0xfff: the run ends beyond"),
        ("memory/0x10", "00", "memory.0x10: the run overlaps another at 0x10"),
        ("memory/0x20", "1", "memory.0x20: expected two hex digits"),
        ("property", "\x1b[2J", r'property: expected one line of printable text, got "\u001b[2J"'),
        ("expect/outcom", "ok", "expect.outcom: unknown key; did you mean outcome?"),
        ("expect/values/valid", [65535, 65535], "expect.values.valid: no tile has more than"),
        ("expect/values/elements", [[1, 0, 0]], "expect.values.elements: row 1, column 0 lies outside"),
    ],
    ids=lambda value: str(value)[:20] if value is not GONE else "gone",
)
def test_a_bad_case_is_named_with_its_key(read, path, value, message):
    with pytest.raises(InputError) as error:
        read(f"{LINE}\n\n{json.dumps(edited(path, value))}\n")
    assert f'cases.json:3 ("full"): {message}' in str(error.value)


BAD_FILES = {
    "empty": ("", "cases.json: the file is empty"),
    "empty list": ("\ufeff\n[]\n", "cases.json: the file is empty"),
    "cut off": (f"{LINE}\n{LINE[:-1]}", "cases.json:2: not valid JSON"),
    "duplicate": ('\n{"op": 1, "op": 2}', 'cases.json:2: duplicate key "op"'),
    "not an object": (f"[{LINE}, 3]", "cases.json:1, case 2: expected a case as a JSON object, got 3"),
    "deep": ("[" * 17 + "]" * 17, "nested more than 16"),
    "very deep": ("[" * 10**6, "nested more than 16"),
    "long number": ("9" * (10**6 + 1), "too many digits"),
    "latin-1": (b'{\n"id": "caf\xe9"}', "cases.json:2: not Unicode text"),
}


@pytest.mark.parametrize(("content", "message"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_is_named(read, content, message):
    with pytest.raises(InputError) as error:
        read(content)
    assert message in str(error.value)


def test_an_oversized_or_unreadable_file(tmp_path):
    with open(tmp_path / "large", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    for name, message in [("large", "limit of 32 MiB"), ("missing", "cannot read"), (".", "cannot read")]:
        with pytest.raises(InputError, match=message):
            read_cases(tmp_path / name)


def paths(value, path=()):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield (*path, key)
        if isinstance(child, dict | list):
            yield from paths(child, (*path, key))


SCALARS = st.one_of(
    st.sampled_from([None, True, "", "0x", "-0x1", "ZN", "U4X2", "CUBE_N8", "\ud800", 0, 1, 3, 256, 65535]),
    st.integers(),
    st.floats(),
    st.text(max_size=4),
)
JSON = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
)


@settings(max_examples=10 * settings.default.max_examples)
@given(st.sampled_from(list(paths(FULL))), st.just(GONE) | SCALARS | JSON)
def test_any_edit_is_refused_or_runs_and_round_trips(path, value):
    try:
        case = parse_case(edited(path, value), "here")
    except InputError:
        return
    assert parse_case(to_json(case), "here") == case
    with suppress(InputError):
        mismatch(case, run(case), run)


@settings(max_examples=5 * settings.default.max_examples)
@given(st.integers(0, len(LINE)), st.integers(0, 20), st.binary(max_size=4))
def test_damaged_bytes_raise_only_input_errors(read, at, cut, inserted):
    with suppress(InputError):
        read(LINE.encode()[:at] + inserted + LINE.encode()[at + cut :])


def test_the_documented_example_meets_its_expectation(read):
    page = (Path(__file__).parents[2] / "docs" / "formats.md").read_text()
    [case] = read(page.split("```json")[1].split("```")[0])
    assert case.expect and mismatch(case, run(case), run) is None
