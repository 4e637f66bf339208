"""`th --profile` and `th --debug`. lua/luatorch/debugging is the other half."""
