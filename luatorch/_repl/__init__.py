"""The REPL: what it does with input, its completion and its terminal."""
