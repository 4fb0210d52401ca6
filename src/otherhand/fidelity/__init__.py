"""Whether a rewrite kept its original's content. Pure."""
