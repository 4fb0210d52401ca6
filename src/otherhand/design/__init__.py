"""Sampling, blinding and lots. Pure."""
