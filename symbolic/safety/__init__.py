"""Proves that a function of any ASL1 program cannot fail, or finds inputs on which it does."""
