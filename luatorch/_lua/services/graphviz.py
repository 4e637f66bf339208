"""Runs Graphviz for the graph package."""

import subprocess


def render(source: str | bytes, file_format: str, algorithm: str) -> bytes:
    """What `dot` makes of a graph's source."""
    text = source.encode() if isinstance(source, str) else source
    command = ["dot", f"-K{algorithm}", f"-T{file_format}"]
    try:
        result = subprocess.run(command, input=text, capture_output=True, check=False)
    except FileNotFoundError:
        raise ValueError("drawing a graph needs Graphviz, and its `dot` is not on PATH") from None
    if result.returncode != 0:
        raise ValueError(f"Graphviz failed: {result.stderr.decode(errors='replace').strip()}")
    return result.stdout


EXPORTS = {"render": render}
