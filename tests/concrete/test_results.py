from dataclasses import replace

import pytest

from concrete.errors import InputError
from concrete.pto.machine import Access
from concrete.pto.results import describe, mismatch, run
from concrete.pto.vocabulary import Outcome
from tests.concrete.build import case, having, row, tile

COPY = case("TEXTRACT", row("U8", None, None), row("U8", 1, 2), 0, 0)
RACE = case("MSCATTER", 0, row("U16", 0x1111, 0x2222, 0, 0x4444, 0x5555), row("U8", 0, 0, 0, 2, 2), racy=True)


def check(case, **expect):
    case = replace(case, expect=expect)
    return mismatch(case, run(case), run)


@pytest.mark.parametrize(
    ("expect", "message"),
    [
        ({}, None),
        ({"values": [["0x1", "0x2"]]}, None),
        ({"values": {"valid": [1, 2], "fill": "0x1", "elements": [[0, 1, "0x2"]]}}, None),
        ({"values": {"valid": [1, 2], "fill": "0x1", "elements": []}}, "values[0][1]: expected 0x1, got 0x2"),
        ({"values": [["0x1", None]]}, "values[0][1]: expected null, got 0x2"),
        ({"values": [["0x1"]]}, "values[0]: expected 1 entries, got 2"),
        ({"padding": ["0x0"]}, 'padding: expected ["0x0"], got [null]'),
        ({"changed": {"0x8": "0x1"}}, "changed.0x8: expected 0x1, got no change"),
        ({"address": "0x0", "outcome": "fault"}, "outcome: expected fault, got ok"),
        ({"address": "0x0"}, "address: expected, but this ok result has none"),
    ],
)
def test_only_expected_keys_are_compared(expect, message):
    assert check(COPY, **expect) == message


def changed(data):
    return {hex(address): hex(byte) for address, byte in enumerate(bytes.fromhex(data)) if byte}


@pytest.mark.parametrize("data", ["11114444", "22225555", "00004444"])
def test_any_lane_may_win_a_race(data):
    assert check(RACE, changed=changed(data)) is None
    assert check(replace(RACE, racy=False), changed=changed(data)) is not None


@pytest.mark.parametrize("data", ["11224444", "44444444", "11110000", "1111444401"])
def test_a_race_permits_no_torn_stray_or_lost_store(data):
    assert "changed" in check(RACE, changed=changed(data))


def test_a_race_is_judged_by_the_model_that_reruns_it():
    racy = replace(RACE, expect={"changed": changed("11114444")})
    assert mismatch(racy, run(racy), lambda ordered: run(racy)) is not None


@pytest.mark.parametrize("indices", [[0] * 16 + [1, 2], [1, 2] + [0] * 16])
@pytest.mark.parametrize("function", ["AddMemoryEvent", "NextMemoryCoherenceRank"])
def test_the_order_decides_how_capture_runs_out(indices, function):
    racy = case("MSCATTER", 0, row("U8", *indices), row("U8", *indices), capture=True, racy=True)
    assert check(racy, outcome="spec_error", function=function) is None
    assert check(racy, outcome="ok") is not None


def test_describe_takes_plain_values():
    described = describe(
        having(COPY, capture=True, memory={0: 5}),
        Outcome.ok,
        element=lambda row, column: (8 * column + 1, row == 0),
        shape=(2, 3, 1, 1),
        memory_after=[5, 6],
        accesses=[Access(True, 0, 16, 1, 1, 0), Access(True, 0, 2, 1, 7, 0)],
    )
    assert described == {
        "outcome": "ok",
        "values": [["0x1"]],
        "padding": ["0x11", "0x9", None],
        "changed": {"0x1": "0x6"},
        "events": [["store", 0, "0x2", 1, "0x7"], ["store", 0, "0x10", 1, "0x1"]],
    }


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (tile("U8", (1, 1), 3), "power of two"),
        (tile("U8", (65535, 65535), 2, fill=0), "physical 64 x 2"),
        (tile("U8", (1, 1), 2, elements={(0, 2): 1}), "outside the tile"),
    ],
)
def test_a_tile_that_cannot_be_built_is_bad_input(bad, reason):
    with pytest.raises(InputError, match=rf"case 'test': tiles\.1: .*{reason}"):
        run(case("TEXTRACT", row("U8", None), bad, 0, 0))
