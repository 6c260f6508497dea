"""The config schema, and loading a config with its overrides."""
