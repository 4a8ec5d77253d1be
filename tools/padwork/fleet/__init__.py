"""The fleet: a GitHub Project board that Cursor Cloud agents turn into pull requests."""
