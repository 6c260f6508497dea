"""Scores, criteria, theory and diagnosis of a trained network."""
