"""What each command does, without its argument parsing."""
