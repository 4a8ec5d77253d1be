"""`pad demo`: scripted stories told through the real commands, with no key and no network."""
