"""What a change to a spec does to each op."""
