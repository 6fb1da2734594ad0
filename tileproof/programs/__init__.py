"""Programs: instruction words that run from the reset, with no state set by hand."""
