"""`python -m padwork`, or `python tools/padwork` in a copy made by hand, stands for `pad`."""

import os
import sys

if not __package__:
    sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

from padwork.cli import main

main()
