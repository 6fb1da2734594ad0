"""Reports for people and for CI. Text from a spec or a user stays text in each of them."""
