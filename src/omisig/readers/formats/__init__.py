"""One file for each instrument, vendor or repository."""
