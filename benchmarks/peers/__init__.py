"""A file for each peer. Its `run(work)` does the work once, and gives the time and the error."""
