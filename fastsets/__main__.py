"""Makes ``python -m fastsets`` the same as ``fastsets``."""

import sys

from fastsets.cli import main

if __name__ == "__main__":
    sys.exit(main())
