"""The study file and its folder."""
