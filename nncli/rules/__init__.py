"""The learning rules, and the one driver that runs them."""
