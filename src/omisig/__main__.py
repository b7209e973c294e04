import sys

from omisig.cli import main

sys.exit(main())
