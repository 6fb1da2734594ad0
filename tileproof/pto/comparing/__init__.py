"""Compares a whole op on two revisions of the spec, on any tiles that both can allocate."""
