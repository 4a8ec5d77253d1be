"""What lies around the plan: the project's folder, settings, journal, git and processes."""
