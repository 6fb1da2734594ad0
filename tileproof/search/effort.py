"""How much each search may do. All of it is counted, and none is timed, so a result is the same anywhere.

A step is about one statement of the spec. Work is in the solver's units.
"""

from typing import NamedTuple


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
LONGEST_DRIFT = 40  # variations of variations, before a lead returns to its first case

# Witnesses of a change.
FOR_FORMS = WitnessSteps(30_000, 200_000, 1_200_000, 0, 100_000, 80_000, 20_000_000)
FOR_TILE_OPS = WitnessSteps(150_000, 500_000, 1_000_000, 2_000_000, 600_000, 300_000, 20_000_000)
HARDER, THOROUGH = 3, 8  # times those, and times the counts below
FOR_A_SOLVED_CASE = 50_000_000  # steps: a proof's counterexample may need the largest tiles
SCOUTS = {"tile": 2, "scalar": 3, "block": 5}  # instructions that are searched before the workers start
SKETCHES_IN_A_ROUND, DRAWS_FOR_A_SKETCH = 12, 40
SHARED_STATES, UNCONFIRMED_CASES, SEEDED_LEADS = 6, 3, 3
RUNS_OF_A_GUARD, SAMPLED_FORMS, PLAIN_WORDS = 2500, 7, 8
RUNS_OF_ALL_CHOICES, CHOICES_IN_A_RUN = 150, 10  # enough for the orders of four lanes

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
FAR = 6  # calls between an instruction and an edit, past which a proof is not worth trying


class Meter:
    """Counts the steps of a search."""

    def __init__(self, most_for_a_run: int) -> None:
        self.spent, self.most_for_a_run = 0, most_for_a_run
