"""Model calls: concurrent, journalled, resumable."""
