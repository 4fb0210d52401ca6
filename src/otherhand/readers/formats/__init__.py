"""Table files, one format a module."""
