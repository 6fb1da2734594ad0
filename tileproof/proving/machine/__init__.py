"""`prove machine`: claims in ASL about one step of the spec's dispatcher, and about its reset."""
