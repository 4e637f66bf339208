"""The REPL, and the `%%lua` cell of IPython."""
