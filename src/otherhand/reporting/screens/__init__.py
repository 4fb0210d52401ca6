"""What each verb without a report shows on a terminal."""
