"""The command line. Numeric libraries are imported inside the commands, to keep --help instant."""

from omisig.cli.commands import main

__all__ = ["main"]
