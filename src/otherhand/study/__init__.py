"""A study: its file, its sample, its stages, and conducting it."""
