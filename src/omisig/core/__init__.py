"""What every numeric layer shares: the matrix that flows through a recipe and the base classes."""
