"""Compares a whole tile op on two revisions, on any tiles that both can allocate."""
