"""The swap: whether judges that read the same content in several writers' words each prefer their own."""
