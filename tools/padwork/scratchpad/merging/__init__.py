"""Merging two plans by meaning. `plans.merge_plans` is the way in, and `driver` is how git is told of it."""
