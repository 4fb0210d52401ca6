"""The steps that make texts and readings by asking models."""
