"""Cases on which an instruction ends differently in two revisions, and the ASL tests that show it."""
