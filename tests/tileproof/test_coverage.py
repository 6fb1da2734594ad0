from pathlib import Path

import pytest

SPEC = """pure func Sign(x: integer) => integer
begin
    if x < 0 then return -1; elsif x == 0 then return 0; end;
    return 1;
end;
func Name(x: integer) => integer
begin
    case x of
        when 0 => return 1;
        otherwise =>
            if x > 9 then return 2; else return 3; end;
    end;
end;
func Name(x: boolean) begin pass; end;
"""
TESTS = {
    "a.asl": "func main() => integer begin return Sign(0); end;",
    # An initialiser makes the executor compile the spec afresh.
    "b.asl": "var Five: integer = 5; func main() => integer begin return Sign(Five) - Name(0); end;",
}
EXPECTED = """SF:spec/asl/one.asl FN:1,Sign FN:6,Name@6 FN:14,Name@14 FNDA:1,Sign FNDA:1,Name@6 FNDA:0,Name@14
FNF:3 FNH:2 BRDA:3,0,0,0 BRDA:3,0,1,1 BRDA:3,0,2,1 BRDA:8,1,0,1 BRDA:8,1,1,0 BRDA:11,2,0,- BRDA:11,2,1,-
BRF:7 BRH:3 DA:3,1 DA:4,1 DA:8,1 DA:9,1 DA:11,0 DA:14,0 LF:6 LH:4 end_of_record"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_lcov_has_every_function_line_and_branch(command, jobs):
    Path("spec/asl").mkdir(parents=True)
    for name, text in (TESTS | {"spec/asl/one.asl": SPEC}).items():
        Path(name).write_text(text)
    assert command("asl", "run", *TESTS, "--spec", "spec", "--coverage", "out.info", "-j", jobs)[0] == 0
    assert Path("out.info").read_text().splitlines() == EXPECTED.split()
    assert command("asl", "run", *TESTS, "--spec", "spec", "--coverage", "a.asl")[0] == 2
