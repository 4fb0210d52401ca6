"""Judgments to findings. Pure."""
