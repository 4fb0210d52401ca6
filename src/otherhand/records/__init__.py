"""The frozen types that pass between layers."""
