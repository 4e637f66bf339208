"""The functions that `nn.functional` offers, by family."""
