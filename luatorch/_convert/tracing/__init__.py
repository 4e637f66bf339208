"""Turns a Lua model into a graph, by running it and following its kernel calls."""
