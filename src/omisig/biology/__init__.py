"""Which molecules carry the signal. Nothing here feeds back into prediction."""
