"""Search, pages as markdown, and screenshots."""
