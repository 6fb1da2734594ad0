"""One symbolic run: its path, its failures, its choices, and the rules that summarise its loops."""
