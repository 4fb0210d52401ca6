"""The tables of the study file, one a module."""
