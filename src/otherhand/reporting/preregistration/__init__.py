"""The text of a registration and of its amendments."""
