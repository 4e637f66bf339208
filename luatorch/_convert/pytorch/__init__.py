"""Writes a graph as PyTorch source."""
