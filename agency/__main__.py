import sys

if not sys.flags.safe_path:
    # `python -m` puts the working folder first, where a random.py would shadow Python's own.
    del sys.path[0]

from agency.cli import main

main()
