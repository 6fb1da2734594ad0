"""The hand-written symbolic model of the twelve ops that are modelled twice."""
