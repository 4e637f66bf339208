"""Starts the `th` REPL."""

import sys

from luatorch._cli.th import main

if __name__ == "__main__":
    sys.exit(main())
