"""From the names that a user gives to a result for each property."""
