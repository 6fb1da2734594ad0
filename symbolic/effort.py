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

# Claims about the machine.
CLAIM_STEPS = 400_000  # in one run, which may be of the whole reset
MOST_UNROLLED_IN_STEP = 65  # iterations: enough for the bits of a word
STEPS_OF_A_COMMAND = 2  # of a restartable one, where its last step alone decides nothing
SMALL_WRITER = 150  # names below a function that is run to see that it keeps what a tile op must
MOST_DECODINGS = 8  # results of a decoder, for each of which a claim is run by itself
CLAIM_WORK, CLAIM_SEARCH_WORK = 150_000, 15_000  # for one query: of a proof, and of a sign-off
LONGEST_UNSUMMARISED = 5000  # characters of a function of its arguments, past which its runs are shared
CLAIM_SHRINKING = 120  # replays for one counterexample
STARTS_TRIED, STARTS_SOLVED = 8, 3  # reached states from which a program to a counterexample is sought
WORK_FOR_THE_BITS = 3000  # in a sign-off: for all the queries of `bits-matter` about one instruction
OPS_FOR_CLAIMS = 12  # in a sign-off: the instructions on which the built-in claims are searched
WORDS_FOR_A_BIT = 4  # drawn for each state, before the solver is asked whether a bit has an effect

# Loop summaries.
MOST_PASSES = 6  # runs of a body, to find all the state that it changes
MOST_FOLDED = 64  # values that one loop carries and no exact rule explains; each costs queries
MOST_FOLDS_COMPARED = 4  # folds in one query that are compared by induction
MOST_GUESSES = 16  # iterations guessed for one index expression

# Simplifying and splitting a query.
PROPAGATION_ROUNDS = 5  # in which each conjunct simplifies the others
LONGEST_CHAIN = 16  # tests into which the comparison of an `ite` with a constant is spelt out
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


# The search for cases, and sign-off. From here on a step is about one statement of the spec.


class WitnessSteps(NamedTuple):
    """The first three are limits for one instruction. Which holds depends on how near its cases have come."""

    at_first: int
    in_edited_function: int
    at_edit: int
    for_long_shapes: int
    """On top of those."""
    for_a_run: int
    """A case that takes longer on either revision is dropped."""
    before_a_proof: int
    """Most witnesses come sooner, and a proof that there is none is cheaper than the rest of the search."""
    for_all: int
    """What the instructions of one area share, so that a change to hundreds of them ends in time."""


# Steps that are charged for work whose statements are not counted as they run.
A_CASE, A_TILE, AN_ELEMENT, A_SKIPPED_CASE = 600, 500, 70, 100
A_DRAW, A_RUN_OF_A_GUARD, A_TEST = 4000, 300, 10_000

# Any search: the cases of a sweep and the random variations in one round, and the steps of a sweep's stage.
SWEPT_IN_A_ROUND, VARIED_IN_A_ROUND, FOR_A_STAGE = 40, 16, 6_000_000
COSTLY_CASE = 30_000  # steps, past which a case is not enlarged or given more contents
WAYS_TO_RESIZE = 10
RESULT_TYPES_IN_A_BUNDLE = 2  # for each of which the attributes of an op's own bundle are swept
LONGEST_DRIFT = 40  # variations of variations, before a lead returns to its first case

# Witnesses of a change.
FOR_FORMS = WitnessSteps(30_000, 200_000, 1_200_000, 0, 100_000, 80_000, 20_000_000)
FOR_TILE_OPS = WitnessSteps(150_000, 500_000, 1_000_000, 2_000_000, 600_000, 300_000, 20_000_000)
TIMES_HARDER, TIMES_THOROUGH = 3, 8  # times those, and times the counts below
FOR_A_SOLVED_CASE = 50_000_000  # steps: a proof's counterexample may need the largest tiles
SCOUTS = {"tile": 2, "scalar": 3, "block": 5}  # instructions that are searched before the workers start
SKETCHES_IN_A_ROUND, DRAWS_FOR_A_SKETCH = 12, 40
SHARED_STATES, UNCONFIRMED_CASES, SEEDED_LEADS = 6, 3, 3
RUNS_OF_A_GUARD, SAMPLED_FORMS, PLAIN_WORDS = 2500, 7, 8
RUNS_OF_ALL_CHOICES, CHOICES_IN_A_RUN = 150, 10  # enough for the orders of four lanes
CASES_UNDER_ALL_CHOICES = 30

# The spec's own tests, as a source of states.
OWN_CHANGED_TESTS, CHANGED_TESTS, TESTS_FOR_A_BUNDLE, CARRIED_WITNESSES = 2, 10, 8, 2
NEAREST_TESTS, TESTS_FOR_A_STATE = {"scalar": 6, "block": 18}, 6
LATE_ROUND = 4  # other instructions' tests are costly to run, so they wait for the solver
STEPS_OF_A_TEST, CALLS_OF_A_TEST, STATES_OF_A_TEST, PATHS_OF_A_STATE = 200_000, 200, 4, 5000

# The solver as a move: its rounds, its work, and the size of what it is asked.
SOLVING_ROUNDS, SOLVING_WORK = (1, 3, 12), 1000
STEPS_ON_TERMS, FREE_VALUES, FORKS = 4000, 60, 8

# From a proof's formula to a case: work for each query.
GUESSING_WORK, MINIMISING_WORK, EXACT_WORK = 6000, 4000, 5000

# Climbing a guard, in its runs.
CLIMB, STALLED, REPAIR, WANDER, ASTRAY = 800, 70, 30, 8, 200
FAILED_CLIMBS, MISSES, BLIND_MISSES, READING_ROUNDS = 12, 400, 20, 5

# Shrinking: steps for a witness and for one that reuses another's state, and replays of a small case.
FOR_SHRINKING, FOR_SHRINKING_AGAIN, SHRINKING_REPLAYS = 400_000, 10_000, 400

# Covering sets, in steps: a run, and one on large tiles; the variations since the last gain, and all of them.
FOR_A_COVERING_RUN, FOR_A_LARGE_RUN, PATIENCE, ALL_VARIATIONS = 200_000, 3_000_000, 250_000, 2_000_000
ALL_COVERING, WORK_FOR_DEAD_BRANCHES = 12_000_000, 140_000  # steps of all its sweeps, and work of all queries
WORK_FOR_DEAD_BRANCHES_OF_A_FORM = 2500
BESIDE_THE_PROOFS = 6_000_000  # steps of variations, for an op that reads its bundle's attributes

# `generate`: cases tried for each that is asked for, and a solver's shapes for each split.
TRIES_FOR_A_CASE, SHAPES_OF_A_SPLIT = 8, 3

# Properties with no model: cases drawn, kept and refused for a bounded proof, and the work of each proof.
DRAWN_SHAPES, KEPT_SHAPES, REFUSED_SHAPES = 10, 3, 2
WORK_FOR_SOME_SHAPES, WORK_FOR_ALL_SHAPES = 20_000, 80_000

# Properties on constants: random cases for a user's own, picks for a case, and claims that get a guess.
SAMPLED_CASES, PICKS_FOR_A_CASE, GUESSED_CLAIMS = 40, 24, 4

# The properties of a changed op, and of a mutant: random cases, those examined, and the solver's work.
RANDOM_CASES, EXAMINED_CASES, WORK_FOR_PROPERTIES = 60, 8, 6000
MUTANT_CASES, MUTANT_DRAWS, EXAMINED_MUTANT_CASES, SCRAMBLED_CASES = 300, 6000, 24, 32

# Sign-off. A change is wide if it edits more definitions than this, and then each part of it gets less.
WIDE_CHANGE = 12
WORK_FOR_A_WHOLE_OP = 150_000
SEARCHED_HARDER, EDITS_TRIED_HARDER, EDITS_TRIED_AGAIN = 4, 4, 60
CALLERS_TRIED_HARDER = 6  # above the edits that a tile op reaches, before it is left `unknown`
WORK_FOR_ALL_WORDS = 10_000  # for a query over all words of an instruction, to find a witness
# The condition of a row: the cases that pick among the guesses and the proofs, and its characters.
FOR_A_CONDITION, FOR_ONE_OF_MANY = (32, 3), (12, 1)
LONGEST_PREDICATE, LONGEST_CONJUNCTION = 400, 200
TESTS_OF_CALLEES, LONGEST_CALLEE = 20, 2000  # guesses from below an edited function, and its characters
TESTS_OF_THE_SPEC = 60  # that a sign-off runs if it is sure to fail
TESTS_OF_A_NEW_OP = 3  # that `--out` writes
FAILED_FOLDS = 3  # commands with the same causes that follow no tile op, before the rest are left
CAUSES_ADDED = 3  # rounds in which more edited functions are taken for a row's cause
FAR = 6  # calls between an instruction and an edit, past which a proof is not worth trying

# Programs.
LONGEST_DROPPED = 6  # consecutive words that shrinking drops at once
REMEMBERED_STEPS = 4000  # of programs, each with its state
PLANS_FOR_A_BUNDLE = 400
REGISTER_VALUES = (1, 64, 4088, 0x7F7FFFFF)  # odd, an address, near the end of a small memory, a large float
# Exploring: the words that are drawn, those that are run again after each state, and what is kept.
WORDS_OF_A_COMMAND, FORMS_OF_A_HANDLER, WORDS_FOR_A_STATE = 16, 6, 4
WRITERS_OF_A_PATH, WRITERS_OF_A_VALUE, REACHED_STATES = 16, 2, 150
# Completing an instruction: its words, the programs that they follow, and those run to find these.
WORDS_OF_A_FORM, CONTEXTS_TRIED, CONTEXTS_RUN = 10, 24, 1000
