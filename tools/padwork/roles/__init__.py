"""The role prompts."""
