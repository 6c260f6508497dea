"""Layers, activations and losses, and the forward and backward pass."""
