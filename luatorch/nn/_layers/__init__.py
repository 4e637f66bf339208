"""The modules that `nn` offers, by family."""
