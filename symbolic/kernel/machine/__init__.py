"""The rules for claims about one step of a machine, for every instruction word and every state."""
