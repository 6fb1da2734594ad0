"""ASL that is generated from a spec for claims about its machine: helpers, and its contracts' claims."""
