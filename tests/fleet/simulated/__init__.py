"""A simulated GitHub, Cursor and Slack. No agent runs: the caller plays every part."""
