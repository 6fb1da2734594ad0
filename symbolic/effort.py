"""How hard each search and each solver tries. Raising a limit may find more, and takes longer.

No limit here can make a verdict wrong, and each is a count, so that a verdict is the same on every machine.
*Work* is the solvers' own count of their steps; a unit takes roughly a millisecond.
A *step* is one call or one loop iteration of an ASL run.
"""

from typing import NamedTuple

# Work for one query.
WORK_PER_SECOND = 100  # by default: so much for each second of the time limit
INTEGER_WORK = 500  # for a nonlinear lemma over the integers, which mostly answers at once or never
BIT_VECTOR_WORK = 8000  # for the same lemma over bit-vectors
SIDE_WORK = 10_000  # for a query of `asl prove` that only finds an invariant or widens a bound
FUNCTION_BRANCH_WORK = 3000  # to show that a branch of a function is dead
TILE_BRANCH_WORK = 8000  # to show that some branches of a tile op are

# Work that a budget is charged for what no solver counts.
WORK_PER_SPLIT = 100  # the symbolic run of one split of a property
CHARACTERS_PER_WORK = 200  # building, writing and parsing a query: one unit for so much of its text

# Steps in one symbolic run.
SMALL_RUN_STEPS = 200  # with every call entered and every loop unrolled, to find an input or to see vacuity
SAFETY_STEPS = 20_000  # to prove that a function cannot fail
REORDERING_STEPS = 40_000  # to prove that a nest of loops may be reordered, which runs its body many times
DEAD_BRANCH_STEPS = 50_000  # to find the dead branches of a function
DECODER_STEPS = 100_000  # for a whole decoder, or for the replay of one instruction word

# Steps in runs on constants.
REPLAY_STEPS = 200_000  # to replay a counterexample
SHRINKING_STEPS = 10_000  # to shrink one

# Iterations up to which a loop is unrolled, in place of a summary.
MOST_UNROLLED = 256  # if their number is constant
MOST_UNROLLED_SYMBOLIC = 17  # if it is not
MOST_UNROLLED_IN_NEST = 4  # for the outer loop of a nest
MOST_UNROLLED_IN_QUERY = 4  # for a search over iterations, when a query must be exact

# Iterations up to which a loop is unrolled when there is nothing better.
FALLBACK_IN_NEST, FALLBACK_ALONE = 2, 4  # of a `for` with no summary, which makes the verdict bounded
MOST_UNDECIDED = 256  # of a `while` or a `repeat` that goes on for some inputs and stops for others
MOST_UNDECIDED_IN_COMPARISON = 65  # the same when revisions are compared: enough for the bits of a word
COUNTEREXAMPLE_BOUNDS = (2, 5)  # in turn, to find where two revisions differ. These bound recursion too
VACUITY_BOUND = 2  # to see that a function always fails
SAFETY_BOUNDS = {2: SAFETY_STEPS, 8: 5000, 64: 1000}  # in turn, for `asl prove`, each with its steps

# Loop summaries.
MOST_PASSES = 6  # runs of a body, to find all the state that it changes
MOST_FOLDED = 64  # values that one loop carries and no exact rule explains; each costs queries
MOST_FOLDS_COMPARED = 4  # folds in one query that are compared by induction
MOST_GUESSES = 16  # iterations guessed for one index expression

# Simplifying and splitting a query.
PROPAGATION_ROUNDS = 5  # in which each conjunct simplifies the others
MOST_CONDITIONS_TRIED = 3  # `ite` conditions that are each assumed, to see if the query folds away
MOST_ARITHMETIC_CASES = 256  # values of data types and layouts, for each of which a product is constant
MOST_ADDRESS_CASES = 128  # distinct formulas that such values give, when loops are reordered
MOST_BRANCH_HALVINGS = 3  # times that a query about many branches is split in two

# Searches for a proof about a function.
MOST_LOOP_CANDIDATES = 2  # loops of the old revision that a loop of the new one is tried against
MOST_NEST_DEPTH = 4  # loops in a nest whose orders are all tried
MOST_INVARIANT_TESTS = 12  # comparisons in a loop from which invariants are guessed
MOST_RECURSIVE_LEMMAS = 32  # recursive calls that get a proof of their own
MOST_CLOSED = 8  # callees that cannot be followed, and are left uninterpreted after all
MOST_DECODER_SURPRISES = 256  # pairs of results of two decoders that the records did not predict
MOST_WIDTHS = 128  # combinations of the parameters in braces
USUAL_WIDTHS = (8, 1, 2, 3, 4, 16, 32, 64)  # tried for a parameter that has more values than that

# Searches for a counterexample to a claim about a function.
RANDOM_COMPARISONS, RANDOM_SAFETY_RUNS = 60, 200  # inputs that are drawn
RANDOM_CELLS = 8  # leading elements of an array that are drawn
MOST_BISECTIONS = 70  # halvings that shrink one number

# Checks of what a spec does with tiles.
MOST_CALLERS = 8  # levels of callers in which a store to a tile is judged
MOST_ENTERED_TEXT = 6000  # characters of a test that is followed there. Longer ones are generated tables
MOST_ALTERNATIVES = 32  # arms of a `case` whose tests are followed there
MOST_NUMBERINGS = 24  # other tile numbers that are tried when a spec singles some out
MOST_ENUMERATED_LANES = 4  # lanes of a scatter whose orders are all replayed


class Effort(NamedTuple):
    """How hard one comparison of a function in two revisions tries."""

    attempts: int  # runs of both revisions, each entering more callees than the last
    attempts_at_loops: int  # the same if some loop has no match, which is mostly a true difference
    steps: int  # in one run
    work: int  # for one query
    replays: bool = True  # whether the solver's models are tried as counterexamples
    searches: bool = True  # whether one is also sought by random inputs and by unrolling
    opens_guards: bool = False  # whether every Boolean callee is entered once a loop has no match


GLANCE = Effort(0, 0, 5000, 1, False, False)  # asks only whether constants keep a change out of reach
BRIEF = Effort(2, 2, 300, 1000, False, False)
LEAN = Effort(3, 1, 600, 1500, searches=False)
QUICK = Effort(4, 2, 1000, 4000)
DEEP = Effort(9, 9, 3000, 10_000)
THOROUGH = Effort(16, 16, 30_000, 60_000)
QUERIES_PER_COMPARISON = 2  # all the queries of a comparison together get so many times its `work`
