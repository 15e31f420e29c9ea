import sys

from lablda_flows.cli import main

if __name__ == "__main__":
    sys.exit(main())
