"""The verbs. Wiring only."""
