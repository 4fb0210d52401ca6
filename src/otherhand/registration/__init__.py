"""The frozen design and its chain of amendments."""
