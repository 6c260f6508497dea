"""The user's own tables: reading them, judging their columns and dividing their rows."""
