"""From a file's bytes to a grid of cells, and from their text to values."""
