"""Formal verification of the PTO tile ISA."""
