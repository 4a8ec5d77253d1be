"""A simulated GitHub and Cursor, for `pad demo --fleet` and the tests. No agent runs: the caller plays every part."""
