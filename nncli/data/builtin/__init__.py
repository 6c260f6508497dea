"""The datasets that nncli generates itself."""
