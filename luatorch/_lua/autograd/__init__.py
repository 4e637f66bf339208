"""Autograd in Torch7's voice: Lua's Variable, and Lua modules as nodes of the graph."""
