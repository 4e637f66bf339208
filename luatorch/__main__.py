"""`python -m luatorch` is the `luatorch` command."""

import sys

from luatorch._cli.tool import main

if __name__ == "__main__":
    sys.exit(main())
