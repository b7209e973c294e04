"""Everything that omisig writes goes through here: whole or not at all, and never over a user's work."""
