"""Where the table lies in a grid, and what its rows and columns are."""
