"""Lua in notebooks: the Jupyter kernel, and the `%%lua` cell of IPython."""
