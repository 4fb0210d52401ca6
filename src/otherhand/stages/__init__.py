"""Texts and judgments, made by asking models."""
