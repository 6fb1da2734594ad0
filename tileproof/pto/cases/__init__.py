"""Concrete cases of the PTO ops: finding one from a solver's answer, replaying it and shrinking it."""
