"""Taking requests from one Slack channel, and keeping each request's thread informed."""
