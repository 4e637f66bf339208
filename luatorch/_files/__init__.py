"""Reading and writing files: atomic replacement, .t7 files and checkpoints."""
