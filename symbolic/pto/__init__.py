"""The PTO tile ops as terms: a hand-written model, and the binding to the spec's own ASL."""
