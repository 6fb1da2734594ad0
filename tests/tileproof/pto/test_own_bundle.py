"""An op that reads attributes of its bundle, which count only once a command has opened one for it."""

import pytest

from tests.tileproof.conftest import load
from tests.tileproof.machine import example as machine
from tests.tileproof.pto.example import declaring, edited, save
from tileproof.cases.runner import SpecRunner
from tileproof.search.guards import RandomCases
from tileproof.search.opened_bundles import OpenedBundles

STATE = """type Opened of record { key: bits(64) };
var _BundleOperation: Opened; var _BundleScales: boolean; var _BundleMode: bits(6);
func Scaled(x: Word) => Word begin
    if !_BundleScales then return x; end;
    assert (UInt(_BundleOperation.key) * 5) MOD 1000003 == 617285;
    if _BundleMode[5:3] == '101' && _BundleMode[2:0] == '011' then return x + 1; end;
    return x;
end;"""
SCALING = declaring(STATE), ("y, x) - taken)", "y, x) - Scaled(taken))")


def test_the_bundle_is_the_one_that_a_command_opens():
    reading = "source != destination", "DecodeTileOperation(TileDecode_TEPL, _BundleOperation.code) == 1"
    runner = SpecRunner(machine.edited(reading))
    assert RandomCases(runner).bundles.of("TNOT")["_BundleOperation.code"] == "0x1"
    assert RandomCases(runner).bundles.of("TLOAD") == {}


@pytest.mark.parametrize("is_opened", [True, False])
def test_a_covering_set_takes_the_branches_behind_its_attributes(command, monkeypatch, is_opened):
    monkeypatch.setattr(
        OpenedBundles, "_of", lambda *_: {"_BundleOperation.key": hex(123457)} if is_opened else {}
    )
    command("generate", "TSUB", "--cover", "--spec", save(edited(*SCALING), "spec"), "--json", "out.json")
    assert (load("out.json")["coverage"]["undecided"] == 0) == is_opened
