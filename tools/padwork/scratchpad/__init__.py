"""The markdown file: reading it, editing it in place, and keeping it safe."""
