"""The embedded LuaJIT: runtimes, values that cross, and the registry."""
