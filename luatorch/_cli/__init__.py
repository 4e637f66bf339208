"""The `th` and `luatorch` commands."""
