"""The search for cases that meet a goal, and their shrinking. It only suggests: each case is replayed."""
