"""A study's stages in order, and the account of what they did."""
