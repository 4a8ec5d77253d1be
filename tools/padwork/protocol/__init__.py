"""What each role may do, what the tool checks, and what each role is told."""
