"""Whether two revisions of an ASL program behave alike, function by function. Nothing here knows PTO."""
