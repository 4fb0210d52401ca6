"""Users' files to records, one format a module."""
