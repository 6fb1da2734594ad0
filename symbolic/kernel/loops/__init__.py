"""What such a run does at a loop, and when two loops end alike."""
