"""The autograd engine, which Python and Lua share."""
