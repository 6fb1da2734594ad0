"""A branch is called dead only if no call takes it. Each that is dead has a `// dead` on its line."""

import pytest

from symbolic.asl.coverage import Coverage
from symbolic.asl.spec import Spec
from symbolic.safety.dead_branches import DeadBranches
from tests.session import SOLVER

PROGRAMS = {
    "by a constant": """
        func Pick(which: integer {0..1}, x: bits(8)) begin case which of
            when 0 => G = x;
            when 1 => G = NOT x;  // dead
        end; end;
        func F(x: bits(8)) begin Pick(0, x); end;""",
    "by a guard": """
        func Use(x: bits(8)) begin if UInt(x) > 200 then
            G = x;  // dead
        elsif UInt(x) > 99 then
            G = NOT x;
        end; end;
        func F(x: bits(8)) begin if UInt(x) > 100 then return; end; Use(x); end;""",
    "no arm": """
        func F(x: bits(8)) begin
            if x[0] == '1' then  // dead
                G = x;
            elsif x[0] == '0' then
                G = NOT x;
            end; end;""",
    "late in a loop": """
        func F(x: bits(8)) begin var seen = 0;
            for i = 0 to 999 do if seen == 900 then
                G = x;
            elsif i > 999 then
                G = NOT x;  // dead
            end; seen = seen + 1; end; end;""",
    "a remembered call": """
        func Sign(n: integer) => integer begin if n < 0 then
            return -1;
        end; return 1; end;
        func F(x: bits(8)) begin
            if x == G && x != G then
                G = Sign(-1)[7:0];  // dead
            else G = (Sign(-1) + Sign(1))[7:0]; end; end;""",
    "recursion": """
        func Down(n: integer {0..9}, deep: boolean) begin if deep then
            G = Ones{8};
        end; if n > 0 then Down((n - 1) as integer {0..9}, TRUE); end; end;
        func F(n: integer {0..9}) begin Down(n, FALSE); end;""",
    "a product": """
        func F(a: integer {0..999}, b: integer {0..999}) begin if a * b == 998001 then
            G = Ones{8};
        end; end;""",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_exactly_the_dead_branches_are_proved_so(name):
    text = "var G: bits(8);" + PROGRAMS[name]
    spec = Spec.from_sources({"spec.asl": text})
    branches = Coverage(spec).branches
    proof = DeadBranches(spec, "F", branches, SOLVER)
    dead = [each for each in branches if proof.is_dead(each, True)]
    assert branches and all(each in dead for each in branches if proof.is_dead(each, False))
    marked = [number for number, line in enumerate(text.split("\n"), 1) if line.endswith("// dead")]
    assert [each.site.line for each in dead] == marked
