"""Putting Padwork into an editor: init, doctor, hooks and MCP."""
