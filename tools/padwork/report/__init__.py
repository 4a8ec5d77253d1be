"""Showing the work to a person: one HTML page, and a live board in a terminal."""
