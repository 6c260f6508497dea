"""Whole experiments: run the driver, then save and show what it yields."""
