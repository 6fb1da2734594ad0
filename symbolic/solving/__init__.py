"""From a formula to an answer: grounding, SMT-LIB, the solver processes and the prover."""
