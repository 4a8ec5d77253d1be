"""`pad run`: the same protocol, unattended."""
