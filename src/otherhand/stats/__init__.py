"""Arrays to results. Pure."""
