"""Findings to blocks, one topic a module."""
