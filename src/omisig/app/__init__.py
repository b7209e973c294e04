"""`omisig app`: the commands and their settings, as pages on this computer."""
