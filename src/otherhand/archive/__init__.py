"""What a study stores and publishes: its registration, its findings and its bundle."""
