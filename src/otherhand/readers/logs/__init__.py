"""Readers of evaluation tools' logs: a module for each tool, and their registry in `reading`."""
