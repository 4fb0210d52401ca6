"""Cost and power, before anything is spent."""
