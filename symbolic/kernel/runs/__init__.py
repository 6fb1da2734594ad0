"""Symbolic runs of two revisions, in which a callee or a loop may stand as an uninterpreted function."""
