"""nncli beside other tools. See `python -m benchmarks --help`."""
