"""A document to text, one medium a module."""
