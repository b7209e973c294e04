"""From settings to results, as plain data, and the folder that holds them."""
