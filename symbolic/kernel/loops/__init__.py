"""The rules for loops: what a run does at one, when two end alike, and which invariants one has."""
