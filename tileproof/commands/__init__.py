"""One module for each sub-command, and the options that they share."""
