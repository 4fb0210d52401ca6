"""Findings as one document, rendered for each medium. No statistics."""
