"""`generate`: cases with a chosen outcome, or that take the branches of an operation."""
