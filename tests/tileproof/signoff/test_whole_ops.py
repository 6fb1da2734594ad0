"""What the comparison of a whole op does for a tile op that has no models."""

import pytest

from tests.tileproof.pto.decoded import BUILT
from tests.tileproof.pto.example import SPEC, declaring, edited
from tests.tileproof.signoff.support import row

TRANSPOSED = "if tile.layout == TileLayout_RowMajor then", "if tile.layout != TileLayout_RowMajor then"
READS = "let next = Element(_Tiles[[source]], down as Extent, across as Extent);"
SUBTRACTS = "Deliver(output, difference);"
EITHER = f"if ARBITRARY: boolean then _ReservationValid = FALSE; end; {SUBTRACTS}"


@pytest.fixture
def verdict(signoff):
    return lambda op, old, new, *flags: row(signoff(old, new, "--op", op, "--no-properties", *flags)[1], op)


@pytest.mark.parametrize("spec", [SPEC, BUILT], ids=["by its record", "through the dispatcher"])
def test_a_change_of_storage_is_compared_through_the_readers(verdict, spec):
    found = verdict("TROWXOR", spec, edited(TRANSPOSED, spec=spec))
    assert (found["verdict"], found["scope"]) == ("equivalent", "all-shapes")
    assert any("own readers" in each for each in found["assumptions"])


def test_an_op_that_goes_round_the_readers_is_not_equivalent(verdict):
    raw = "let next = _Tiles[[source]].payload[[1]];"
    old = edited((READS, raw))
    assert verdict("TROWXOR", old, edited(TRANSPOSED, spec=old))["verdict"] == "differs"


def test_fewer_results_refine_and_more_differ(verdict):
    either = edited((SUBTRACTS, EITHER))
    fewer, more = verdict("TSUB", either, SPEC), verdict("TSUB", SPEC, either)
    assert (fewer["verdict"], fewer["findings"][0]["only_in"]) == ("refines", "old")
    assert (more["verdict"], more["findings"][0]["only_in"]) == ("differs", "new")


def test_a_sibling_with_another_constant_is_not_supposed_the_same(verdict):
    """TROWOR and TROWXOR share a handler, and only the one fold changes."""
    new = edited(TRANSPOSED, ("else sum XOR next", "else sum AND next"))
    assert [verdict(op, SPEC, new)["verdict"] for op in ("TROWOR", "TROWXOR")] == ["equivalent", "differs"]


def test_what_only_an_allocated_tile_rules_out_is_no_change(verdict):
    """No search finds a case, and from any state the two handlers do differ."""
    never = "if _Tiles[[source]].capacity_bytes == 1 then"
    found = verdict("TROWXOR", SPEC, edited((READS, f"{READS} {never} _ReservationValid = FALSE; end;")))
    assert (found["verdict"], found["scope"]) == ("equivalent", "all-shapes")
    assert "pre-states are those that both revisions can build" in found["assumptions"]


@pytest.mark.parametrize(("also", "expected"), [("S32", "equivalent"), ("U32", "differs")])
def test_the_dispatchers_test_of_a_source_is_part_of_the_guard(verdict, also, expected):
    """The test refuses one more data type, which matters only if the op's predicate accepts that type."""
    test = "readonly func TileSourceContentsDefined(index: TileNumber) => boolean begin return {}; end;"
    more = f"Readable(index) && _Tiles[[index]].data_type != TileDataType_{also}"
    name = '"name":"TROWXOR",'
    has_source = name, name + '"operands":[{"field":"source0","role":"source"}],'
    old = edited(has_source, declaring(test.format("Readable(index)")))
    new = edited(has_source, declaring(test.format(more)), TRANSPOSED)
    assert verdict("TROWXOR", old, new)["verdict"] == expected


def test_what_was_proved_on_allocated_tiles_is_not_reused_once_another_op_has_changed(signoff):
    """Any op may now leave a tile that allocation does not build, which would bound that proof."""
    either = edited((SUBTRACTS, EITHER))

    def is_reused(new):
        record = signoff(either, new, "--op", "TSUB", "--no-properties")[1]
        assert row(record, "TSUB")["verdict"] == "refines"
        return "as in an earlier run" in signoff.errors

    other = edited(("else sum XOR next", "else sum AND next"))
    assert [is_reused(SPEC), is_reused(SPEC), is_reused(other)] == [False, True, False]
