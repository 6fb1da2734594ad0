"""Fields and globals that only one revision has, taken to hold their first values."""

import pytest

from symbolic.effort import DEEP
from symbolic.equivalence.comparison import Comparison
from symbolic.equivalence.revisions import Revisions
from tests.symbolic.equivalence.support import OLD, RIGHT, SOLVER, WRONG, revision

PROGRAMS = {
    "a_flag_is_read": """« ¦ var On: boolean; ¦ var On: boolean = TRUE;»
        func F(x: bits(8)) => bits(8) begin « ¦ if On then return NOT x; end;» return x; end;""",
    "a_number_is_read": """« ¦ var Bias: integer {0..7} = 2; ¦ var Bias: integer {0..7} = 3;»
        func F(x: integer) => integer begin return x + «2 ¦ Bias»; end;""",
    "a_flag_is_written": """var G: bits(8); « ¦ var On: boolean;»
        func F(x: bits(8)) begin G = x; « ¦ On = FALSE; ¦ On = IsZero(x);» end;""",
    "a_field_is_read": """type R of record { a: bits(8) « ¦ , b: bits(8)» }; var G: R;
        func F() => bits(8) begin return G.a « ¦ + G.b ¦ AND G.b»; end;""",
    "a_callee_moves_it": """« ¦ var On: boolean;»
        func K(c: boolean) begin « ¦ On = On && c; ¦ On = On || c;» pass; end;
        func F(c: boolean, x: bits(8)) => bits(8) begin
            K(c); « ¦ if On then return NOT x; end; On = FALSE;» return x; end;""",
    "a_loop_moves_it": """« ¦ var On: boolean;»
        func F(n: integer) => integer begin
            var s: integer = 0;
            for i = 0 to n do « ¦ if On then s = 0; end; On = FALSE; ¦ if On then s = 0; end; On = i < n;»
                s = s + 1; end;
            return s; end;""",
}


def is_same(text, which, at_rest):
    revisions = Revisions(revision(text, OLD), revision(text, which), at_rest)
    return Comparison(revisions, SOLVER, DEEP).of_name("F").same


@pytest.mark.parametrize("text", PROGRAMS.values(), ids=PROGRAMS)
def test_only_state_that_stays_at_rest_and_changes_nothing_is_the_same(text):
    assert is_same(text, RIGHT, at_rest=True)
    assert not is_same(text, WRONG, at_rest=True)
    assert not is_same(text, RIGHT, at_rest=False)
