"""Running a case with no solver, on a spec or on a model, and writing it as an ASL test."""
