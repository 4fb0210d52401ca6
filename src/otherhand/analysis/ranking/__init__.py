"""The writers' ranking, and whether it depends on who judges."""
