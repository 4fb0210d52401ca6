"""Request to reply. The only layer that reaches a model."""
