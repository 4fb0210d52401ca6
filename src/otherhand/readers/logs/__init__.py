"""Evaluation tools' logs, one format a module, each read into `Graded` records."""
