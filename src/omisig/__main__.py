import sys

from omisig.cli import start

sys.exit(start())
