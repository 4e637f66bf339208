"""Python beneath the Lua packages, which reach it through `host.import`."""
