"""The commands as functions. The command line is a thin front on these."""
