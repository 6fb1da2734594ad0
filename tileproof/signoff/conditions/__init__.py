"""When an instruction differs and in what, and whether that stays within what a waiver intends."""
