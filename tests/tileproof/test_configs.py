"""`--config`, and `--accept-bounds`, through each command that takes them."""

import json
from pathlib import Path

import pytest

import tileproof
from tests.tileproof.conftest import load
from tests.tileproof.pto.example import SPEC, after_extract, declaring, edited, save

PROGRAM = """config Wide: boolean = FALSE;
config Step: integer {1..9} = 1;
func Next(x: integer {0..7}) => integer begin return if Wide then x + 2 else x + Step; end;
func Small() begin assert Step < 5; end;
func Any{N}(x: bits(N)) begin assert x == x; end;
"""


@pytest.fixture
def ran(command):
    Path("old.asl").write_text(PROGRAM)

    def run(line, old="", new=""):
        if old:
            Path("new.asl").write_text(PROGRAM.replace(old, new))
        status, run.out, run.err = command(*line.split(), "--json", "out.json")
        return status

    return run


def test_asl_prove_and_asl_run(ran):
    assert [ran(f"asl prove old.asl Small --config step={n}") for n in (4, 5)] == [0, 1]
    assert load("out.json")["config"] == {"Step": "5"} and "with Step=5" in ran.out.splitlines()[-1]
    Path("test.asl").write_text("func main() => integer begin return Step - 3; end;")
    assert [ran(f"asl run --spec old.asl test.asl {more}") for more in ("", "--config Step=3")] == [1, 0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("asl prove old.asl Small --config Step", "expected NAME=VALUE"),
        ("asl prove old.asl Small --config Step=10", "cannot be"),
        ("asl prove old.asl Small --config Step=1 --config step=2", "set twice"),
        ("signoff old.asl old.asl --config Stpe=1", "did you mean Step?"),
        ("list --config Step=1", "give one"),
        *(
            (f"{name} --spec old.asl --config Small=1", "not `config`")
            for name in ("prove", "list", "mutate")
        ),
    ],
)
def test_bad_settings(ran, line, message):
    assert ran(line) == 2 and message in ran.err


def test_a_sign_off_sets_both_revisions_and_its_files_say_so(ran):
    assert ran("signoff old.asl new.asl", "x + 2", "x + 3") == 0
    assert ran("signoff old.asl new.asl --config Wide=TRUE --out cases") == 1
    assert load("out.json")["config"] == load("cases/next-result.json")["config"] == {"Wide": "TRUE"}
    assert [ran(f"run cases/next-result.json --spec {side}.asl") for side in ("old", "new")] == [0, 1]
    assert ran("run cases/next-result.json --spec old.asl --config Wide=FALSE") == 2
    test = "asl run cases/next-result.asl --spec"
    assert [ran(f"{test} {side}.asl --config Wide=TRUE") for side in ("old", "new")] == [0, 1]
    assert "assert Wide == TRUE;" in Path("cases/next-result.asl").read_text()


def test_a_config_that_one_revision_has_is_set_there(ran):
    added = "x + Step; end;", "x + Step + More; end; config More: integer = 0;"
    assert [ran(f"signoff old.asl new.asl --config More={n}", *added) for n in (0, 1)] == [0, 1]


def test_an_edit_to_a_declared_value_is_not_hidden(ran):
    line = "signoff old.asl new.asl --config Step=3"
    assert ran(line, "{1..9} = 1", "{1..9} = 2") == 3 and "Step" in ran.out.splitlines()[-1]
    assert ran(f"{line} --accept meant --accept-unproved") == 0
    assert ran(f"{line} --waivers signoff-waivers.toml") == 0
    assert ran(f"{line} --waivers signoff-waivers.toml", "{1..9} = 1", "{1..9} = 4") == 1
    assert ran(line, "{1..9} = 1", "{1..9} = 2 - 1") == 0


def test_shards_must_have_the_same_configs(ran, command):
    for n in (1, 2):
        command(*f"signoff old.asl old.asl --shard {n}/2 --config Step={n} --json {n}.json".split())
    assert ran("merge 1.json 2.json") == 2 and "the configs" in ran.err


def test_the_api_sets_configs_and_its_cases_keep_them():
    spec = save(
        edited(declaring("config Strict: boolean = FALSE;"), after_extract("assert !Strict;")), "spec"
    )
    [case] = tileproof.generate("TEXTRACT", outcome="spec_error", spec=spec, config={"strict": True})
    assert case["config"] == {"Strict": "TRUE"} and tileproof.run(case, spec=spec, jobs=1)[0].met
    del case["config"]
    runs = [tileproof.run(case, spec=spec, jobs=1, config={"Strict": value}) for value in (True, "FALSE")]
    assert [result.met for [result] in runs] == [True, False]
    with pytest.raises(tileproof.InputError, match="config: expected"):
        tileproof.prove(spec=spec, config=["Strict"])


def test_a_bound_that_the_tool_chose_is_no_success_until_it_is_accepted(ran):
    assert ran("asl prove old.asl Any --junit junit.xml --annotations") == 3
    assert "--accept-bounds" in ran.out.splitlines()[-1] and "::error" in ran.out
    assert 'errors="1"' in Path("junit.xml").read_text()
    assert ran("asl prove old.asl Any --junit junit.xml --accept-bounds") == 0
    assert 'errors="0"' in Path("junit.xml").read_text() and load("out.json")["accept_bounds"]


def test_a_merge_accepts_bounds_if_it_or_every_shard_was_told_to(ran):
    ran("asl prove old.asl Any")
    shard = load("out.json") | {"shard": {"index": 1, "count": 1, "plan": [["asl", "Any", "never-fails"]]}}
    Path("plain.json").write_text(json.dumps(shard))
    Path("told.json").write_text(json.dumps(shard | {"accept_bounds": True}))
    assert [ran(f"merge {each}") for each in ("plain.json", "plain.json --accept-bounds", "told.json")] == [
        3,
        0,
        0,
    ]


def test_fewer_cases_than_asked_is_no_success(ran, monkeypatch):
    monkeypatch.setattr("tileproof.generating.outcomes.Generator.generate", lambda *_: [{"id": "only"}])
    assert [ran(f"generate TPREFETCH --count {n}") for n in (1, 2)] == [0, 3]
    assert "found 1 of 2" in ran.err and len(load("out.json")["cases"]) == 1


def test_a_modules_property_of_an_op_with_no_model_is_proved_on_a_spec():
    def same_height(t):
        yield tileproof.same(
            "the heights agree", t.result.valid_rows, t.tile("minuend").valid_rows, given=t.ok
        )

    def one_row(t):
        yield tileproof.same("it has one row", t.result.valid_rows, 1, given=t.ok)

    holds, fails = map(tileproof.property_of("tsub"), (same_height, one_row))
    report = tileproof.prove(holds, fails, spec=save(SPEC, "spec"))
    assert [result.verdict for result in report.results] == ["proved", "refuted"]
    for targets, spec, message in [
        ([holds], None, "need no spec"),
        ([tileproof.property_of("TSBU")(one_row)], "spec", "did you mean TSUB?"),
        ([holds, tileproof.property_of("TSUB", id="same-height")(one_row)], "spec", "two properties"),
    ]:
        with pytest.raises(tileproof.InputError, match=message):
            tileproof.prove(*targets, spec=spec)
