"""The graph of operations that tracing builds and both writers read."""
